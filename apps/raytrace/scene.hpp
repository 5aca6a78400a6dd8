// Two mirror balls over a chequered floor, with shadows. A pixel of sky costs one ray and a pixel
// on a ball a dozen, so equal shares of the image are very unequal work.
#pragma once

#include <cstddef>

#include "apps/io/image.hpp"
#include "placement/work/partition.hpp"

namespace numagauge::raytrace {

inline constexpr std::size_t kPixelBytes = 3;  // red, green and blue

// Renders these columns of row `y` of an image, one pixel after the other.
void render_pixels(const ImageShape& image, std::size_t y, Units columns, std::byte* out);

}  // namespace numagauge::raytrace
