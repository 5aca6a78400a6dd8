// A 201x35 separable convolution with replicated edges. The paper gives only its size; here it is
// flat across and a tent (1, 2 .. 18 .. 2, 1) down, so that 16-bit sums just fit 32 bits.
#pragma once

#include <functional>
#include <vector>

#include "apps/io/image.hpp"
#include "placement/work/partition.hpp"

namespace numagauge::epfilter {

inline constexpr std::ptrdiff_t kAcross = 100;  // on either side
inline constexpr std::ptrdiff_t kDown = 17;
inline constexpr std::uint32_t kWeight = (2 * kAcross + 1) * (kDown + 1) * (kDown + 1);

struct Rows {
  std::function<const std::byte*(std::ptrdiff_t y)> in;  // for any y, with the edges replicated
  std::function<std::byte*(std::size_t y)> out;
};

void filter_simd(const ImageShape& shape, const Rows& rows, Units which,
                 std::vector<std::uint32_t>& scratch);

}  // namespace numagauge::epfilter
