#include "apps/picture.hpp"

#include <cmath>
#include <cstring>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/stop.hpp"

namespace numagauge {

void Picture::copy_row(std::size_t y, std::byte* to) const {
  const Bytes size = shape().row_bytes();
  if (image_.pixels) {
    std::memcpy(to, image_.row(y), size);
    return;
  }
  // An add and a shift a word: cheap enough that set-up time is the page faults', not this loop's.
  std::uint64_t state = mix(y);
  const auto next = [&] {
    state += 0x9e3779b97f4a7c15;
    return state ^ (state >> 29);
  };
  Bytes offset = 0;
  for (; offset + 8 <= size; offset += 8) {
    const std::uint64_t word = next();
    std::memcpy(to + offset, &word, 8);
  }
  const std::uint64_t last = next();
  std::memcpy(to + offset, &last, size - offset);
}

Bytes Picture::stride() const {
  if (shape().row_bytes() < 512) return shape().row_bytes();
  // Rows a multiple of 2 KiB apart would share cache sets, and their loads wait for each other's
  // stores.
  const Bytes stride = round_up(shape().row_bytes(), 64);
  return stride > 1536 && (stride + 128) % 2048 <= 256 ? stride + 320 : stride;
}

void for_each_picture(Request& request, Plan& plan, ApplicationPlanner& planner,
                      const std::vector<PictureChoice>& choices, const PictureSink& add) {
  if (const auto path = request.value(kImageInput)) {
    Image image = read_image(*path, request.room.whole / (choices.front().arrays + 1));
    plan.info.inputs[file_name(*path)] =
        fmt::format("{:016x}", checksum(image.pixels.get(), image.shape.bytes()));
    const Point point = Point()
                            .with(kImageInput, file_name(*path))
                            .with(kImageSize, {0, {image.shape.width, image.shape.height}});
    add(point, std::make_shared<const Picture>(std::move(image)), false);
    return;
  }
  for (const PictureChoice& choice : choices) {
    const std::vector<Size> sizes = request.values(kImageSize);
    for (const Size& asked : sizes.empty() ? std::vector{Size{planner.default_size()}} : sizes) {
      const Size size = as_rectangle(asked, choice.arrays * choice.pixel.bytes());
      const ImageShape shape{size.shape[0], size.shape[1], choice.pixel.channels,
                             choice.pixel.sample_bytes};
      add(choice.start.with(kImageSize, size), std::make_shared<const Picture>(shape),
          !request.given(kImageSize));
    }
  }
}

Size as_rectangle(const Size& size, Bytes bytes_per_pixel) {
  if (!size.shape.empty()) return size;
  const Bytes pixels = divide_up(size.bytes, bytes_per_pixel);
  const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(pixels))));
  const std::size_t width = side < 512 ? side : round_up(side, 64);
  return {0, {width, divide_up(pixels, width)}};
}

void PictureOutput::expect(const ImageShape& shape) {
  if (!path_) return;
  if (std::exchange(expected_, true))
    throw InputError(
        "--output names one file, but these options make several images; give one --size and one "
        "kind of pixel");
  check_can_hold(*path_, shape);
}

void PictureOutput::write_once(const ImageShape& shape, const RowSource& rows) {
  if (path_) write_image(*path_, shape, rows);
  path_.reset();
}

void RowChecksums::prepare(std::size_t rows, Bytes row_bytes,
                           const std::function<void(std::size_t y, std::byte* row)>& compute) {
  row_bytes_ = row_bytes;
  for (std::vector<std::byte> row; sums_.size() < rows;) {
    check_stop();
    row.resize(row_bytes);
    compute(sums_.size(), row.data());
    sums_.push_back(checksum(row.data(), row_bytes));
  }
}

void RowChecksums::check(std::size_t y, const std::byte* row) const {
  if (checksum(row, row_bytes_) != sums_.at(y)) {
    throw WrongOutput("row {} of the output differs from the serial reference", y);
  }
}

void ImagePasses::verify(Trial& /*trial*/) {
  const Data& data = stage().data;
  const auto row = [&](std::size_t y) { return data.unit(data.arrays() - 1, y, 0); };
  for_own_units([&](std::size_t y, int /*cluster*/) { problem_.reference_.check(y, row(y)); });
  problem_.output_->write_once(shape(), row);
}

}  // namespace numagauge
