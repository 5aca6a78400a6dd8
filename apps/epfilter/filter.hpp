// A 201x35 separable convolution with replicated edges. The paper gives only its size. Here it is
// flat across and a tent (1, 2 .. 18 .. 2, 1) down, so that sums of 16-bit samples just fit 32
// bits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <vector>

#include "apps/io/image.hpp"

namespace numagauge::epfilter {

// How far the filter reaches on either side of a pixel.
inline constexpr std::ptrdiff_t kReachAcross = 100;
inline constexpr std::ptrdiff_t kReachDown = 17;
inline constexpr std::size_t kTapsAcross = 2 * kReachAcross + 1;
inline constexpr std::uint32_t kTotalWeight = kTapsAcross * (kReachDown + 1) * (kReachDown + 1);

inline std::uint32_t tent_weight(std::ptrdiff_t rows_away) {
  return static_cast<std::uint32_t>(kReachDown + 1 - std::abs(rows_away));
}

// The input's row `y`, for any `y`: beyond the image, the edge's own row.
using InputRows = std::function<const std::byte*(std::ptrdiff_t y)>;

// The filter's state at one row of the image. Each thread has its own.
struct RunningSums {
  std::vector<std::uint32_t> columns;   // each column under the tent that is centred on this row
  std::vector<std::uint32_t> slopes;    // those sums, less the ones of the row above
  std::vector<std::uint32_t> prefixes;  // room for the prefix sums along a row
};

// Sets the sums up for row `y`, which reads 36 rows.
void start_sums(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                RunningSums& sums);
// Writes row `y`, for which the sums must be set up, and leaves them set up for the next.
void filter_row(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                RunningSums& sums, std::byte* out);

}  // namespace numagauge::epfilter
