// The 3x3 mean of each channel, with the edges replicated:
//
//   out[y][x] = (sum of in[y-1..y+1][x-1..x+1] + 4) / 9
#pragma once

#include <cstddef>
#include <span>

#include "apps/io/image.hpp"

namespace numagauge::blur {

// The thesis's two kernels, with 9 and 3 loads a pixel, and ours.
enum class Kernel { naive, optimal, simd };

// The SIMD kernel is fastest on a multiple of so many rows.
inline constexpr std::size_t kRowsAtOnce = 8;

// Some rows of the image, or of a tile of it.
struct Strip {
  std::span<const std::byte* const> in;  // the row above, the rows themselves, the row below
  std::span<std::byte* const> out;
  std::size_t width = 0;  // in pixels
  std::size_t channels = 1;
  std::size_t sample_bytes = 1;
  // Whether the image ends here. If not, the input rows have one more pixel on that side.
  bool left_edge = true;
  bool right_edge = true;
  bool bypass_caches = false;  // for an output that will not be read soon
};

void run_kernel(Kernel kernel, const Strip& strip);
void blur_simd(const Strip& strip);

// One row by the definition, for the serial reference.
void reference_row(const ImageShape& shape, const std::byte* above, const std::byte* row,
                   const std::byte* below, std::byte* out);

}  // namespace numagauge::blur
