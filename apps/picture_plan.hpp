// The flags of the imaging applications, and the pictures that a request asks for.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apps/picture.hpp"
#include "harness/application/application.hpp"

namespace numagauge {

inline const Axis<std::string> kImageInput = text_option(
    "input", "a PNG, TIFF, JPEG, PGM or PPM file, in place of a generated image", check_is_image);
inline const Axis<std::string> kImageOutput =
    text_option("output", "write the result as .png, .tiff, .pgm or .ppm", check_image_name);
inline const Axis<Size> kImageSize =
    size_axis(2, "the generated image: WxH, or the bytes of the working set (memory-sized)");

// A size as WxH. A size in bytes is that of a working set with so many bytes for each pixel.
Size as_rectangle(const Size& size, Bytes bytes_per_pixel);

// A kind of picture that an application generates when the user names no file.
struct PictureKind {
  std::size_t channels = 1;
  std::size_t sample_bytes = 1;
  Point point = {};  // the axes that tell it from the application's other kinds
};

struct PlannedPicture {
  Point point;
  std::shared_ptr<const Picture> picture;
  bool default_sized = false;
};

// The user's file, or else a generated picture of each kind and size. The application keeps
// `arrays` images of that size. Throws InputError for a file that cannot be read or does not fit.
std::vector<PlannedPicture> plan_pictures(Request& request, Plan& plan, ApplicationPlanner& planner,
                                          const std::vector<PictureKind>& kinds, int arrays);

}  // namespace numagauge
