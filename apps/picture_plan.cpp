#include "apps/picture_plan.hpp"

#include <cmath>

#include "apps/input_record.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

PlannedPicture read_picture(const std::string& path, Bytes limit, Plan& plan) {
  Image image = read_image(path, limit);
  record_input(plan.info, path, {image.pixels.get(), image.shape.bytes()});
  const Size size{.shape = {image.shape.width, image.shape.height}};
  return {.point = Point().with(kImageInput, file_name(path)).with(kImageSize, size),
          .picture = std::make_shared<const Picture>(std::move(image))};
}

}  // namespace

Size as_rectangle(const Size& size, Bytes bytes_per_pixel) {
  if (!size.shape.empty()) return size;
  // A large image is nearly square, and its rows are whole cache lines.
  constexpr std::size_t kLargeSide = 512;
  constexpr std::size_t kLinePixels = 64;
  const Bytes pixels = divide_up(size.bytes, bytes_per_pixel);
  const auto side = static_cast<std::size_t>(std::ceil(std::sqrt(static_cast<double>(pixels))));
  const std::size_t width = side < kLargeSide ? side : round_up(side, kLinePixels);
  return {.shape = {width, divide_up(pixels, width)}};
}

std::vector<PlannedPicture> plan_pictures(Request& request, Plan& plan, ApplicationPlanner& planner,
                                          const std::vector<PictureKind>& kinds, int arrays) {
  const std::optional<std::string> path = request.value(kImageInput);
  // The decoded file stays in memory beside the application's arrays.
  if (path) return {read_picture(*path, request.room.whole / (arrays + 1), plan)};

  std::vector<PlannedPicture> pictures;
  for (const PictureKind& kind : kinds) {
    std::vector<Size> sizes = request.values(kImageSize);
    if (sizes.empty()) sizes = {Size{planner.default_size()}};
    for (const Size& asked : sizes) {
      const Size size = as_rectangle(asked, arrays * kind.channels * kind.sample_bytes);
      const ImageShape shape{size.shape[0], size.shape[1], kind.channels, kind.sample_bytes};
      pictures.push_back({.point = kind.point.with(kImageSize, size),
                          .picture = std::make_shared<const Picture>(shape),
                          .default_sized = !request.given(kImageSize)});
    }
  }
  return pictures;
}

}  // namespace numagauge
