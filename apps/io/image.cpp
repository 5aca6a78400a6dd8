#include "apps/io/image.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <span>
#include <vector>

#include "apps/io/codecs.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

using namespace std::string_view_literals;
using Reader = Image (*)(std::FILE*, Bytes);
using Writer = bool (*)(std::FILE*, const ImageShape&, const RowSource&);

// A text editor may have put this before a plain PGM.
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

bool is_tiff(std::string_view start) {
  // Classic TIFF and BigTIFF, in either byte order.
  constexpr std::array kMagics{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  return std::any_of(kMagics.begin(), kMagics.end(),
                     [&](std::string_view magic) { return start.starts_with(magic); });
}

bool is_netpbm(std::string_view start) {
  return start.size() >= 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '6';
}

// Leaves the file at the start of the image.
Reader reader_for(std::FILE* file, const std::string& path) {
  std::array<char, 8> bytes{};
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file);
  const std::string_view start(bytes.data(), count);
  std::fseek(file, 0, SEEK_SET);
  if (start.starts_with("\x89PNG")) return codecs::read_png;
  if (start.starts_with("\xff\xd8\xff")) return codecs::read_jpeg;
  if (is_tiff(start)) return codecs::read_tiff;
  if (is_netpbm(start)) return codecs::read_pnm;
  if (start.starts_with(kByteOrderMark) && is_netpbm(start.substr(kByteOrderMark.size()))) {
    std::fseek(file, kByteOrderMark.size(), SEEK_SET);
    return codecs::read_pnm;
  }
  throw InputError(
      "{} is {}; give a PNG, TIFF, JPEG, PGM or PPM image", path,
      start.empty() ? "empty" : "not an image in a known format, or its first bytes are damaged");
}

std::string ending_of(const std::string& path) {
  return lower_case(std::filesystem::path(path).extension().string());
}

Writer writer_for(const std::string& path) {
  const std::string ending = ending_of(path);
  if (ending == ".png") return codecs::write_png;
  if (ending == ".tif" || ending == ".tiff") return codecs::write_tiff;
  if (ending == ".pgm" || ending == ".ppm" || ending == ".pnm") return codecs::write_pnm;
  throw InputError(
      "cannot tell an image format from the name {}; end it in .png, .tiff, .pgm or .ppm", path);
}

template <typename Sample>
void stretch_samples(std::vector<std::byte>& row, unsigned white) {
  constexpr unsigned kFullRange = std::numeric_limits<Sample>::max();
  auto* samples = reinterpret_cast<Sample*>(row.data());
  for (Sample& sample : std::span(samples, row.size() / sizeof(Sample)))
    sample = (std::min<unsigned>(sample, white) * kFullRange + white / 2) / white;
}

// In the PNG and TIFF files that we write, white is the greatest value of a sample. An image of 12
// bits would be nearly black there.
RowSource in_full_range(const ImageShape& shape, const RowSource& rows) {
  if (shape.max_value == 0) return rows;
  return [shape, rows, row = std::vector<std::byte>(shape.row_bytes())](std::size_t y) mutable {
    std::copy_n(rows(y), row.size(), row.begin());
    if (shape.sample_bytes == 1) {
      stretch_samples<std::uint8_t>(row, shape.max_value);
    } else {
      stretch_samples<std::uint16_t>(row, shape.max_value);
    }
    return row.data();
  };
}

}  // namespace

void codecs::refuse_as_corrupt(std::string_view format, std::string_view detail) {
  throw InputError("truncated or corrupt {} ({}); copy or export the file again", format, detail);
}

Image codecs::allocate(const ImageShape& shape, Bytes limit) {
  if (shape.width == 0 || shape.height == 0)
    refuse_as_corrupt("image", "its header claims no pixels");
  // A header can claim more than 64 bits hold.
  const double bytes = static_cast<double>(shape.row_bytes()) * static_cast<double>(shape.height);
  if (bytes > static_cast<double>(limit)) {
    throw InputError(
        "its header claims {}x{} pixels ({}), but the free memory allows {}; use a smaller image",
        shape.width, shape.height, format_size(static_cast<Bytes>(std::min(bytes, 0x1p63))),
        format_size(limit));
  }
  return {shape, std::make_unique_for_overwrite<std::byte[]>(shape.bytes())};
}

void check_is_image(const std::string& path) {
  const File file = open_input(path);
  reader_for(file.get(), path);
}

Image read_image(const std::string& path, Bytes limit) {
  const File file = open_input(path);
  const Reader read = reader_for(file.get(), path);
  try {
    return read(file.get(), limit);
  } catch (const InputError& error) {
    throw InputError("{}: {}", path, error.what());
  }
}

void check_image_name(const std::string& path) { writer_for(path); }

void check_can_hold(const std::string& path, const ImageShape& shape) {
  check_writable(path);
  if (writer_for(path) != codecs::write_pnm) return;
  if (shape.has_alpha())
    throw InputError("{} cannot hold this image's alpha channel; write .png or .tiff", path);
  const std::string ending = ending_of(path);
  const std::string_view right_ending = shape.is_grey() ? ".pgm" : ".ppm";
  if (ending != right_ending && ending != ".pnm") {
    throw InputError("this image is {}, so {} has the wrong ending; write {} or .png",
                     shape.is_grey() ? "grey" : "in colour", path, right_ending);
  }
}

void write_image(const std::string& path, const ImageShape& shape, const RowSource& rows) {
  const Writer write = writer_for(path);
  const RowSource stored_rows = write == codecs::write_pnm ? rows : in_full_range(shape, rows);
  replace_file(path, [&](const std::string& temporary) {
    const auto failure = [&] {
      return Error("cannot write {}: {}; check its folder and the free space", path, errno_text());
    };
    // libtiff reads back what it has written.
    const File file(std::fopen(temporary.c_str(), "w+be"));
    if (!file) throw failure();
    const bool written = write(file.get(), shape, stored_rows);
    if (!written || std::fflush(file.get()) != 0) throw failure();
  });
}

}  // namespace numagauge
