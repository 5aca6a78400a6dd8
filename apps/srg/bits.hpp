// Small operations on the 64-bit words that hold a row of voxels, or a set of planes.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace numagauge::srg {

inline constexpr std::size_t kWordBits = 64;

constexpr std::uint64_t bit(std::size_t index) { return std::uint64_t{1} << index; }
// `count` is from 1 to 64.
constexpr std::uint64_t low_bits(std::size_t count) {
  return ~std::uint64_t{0} >> (kWordBits - count);
}
constexpr std::size_t lowest_bit(std::uint64_t bits) { return std::countr_zero(bits); }
constexpr std::size_t highest_bit(std::uint64_t bits) { return std::bit_width(bits) - 1; }

template <typename Action>
void for_each_bit(std::uint64_t bits, const Action& action) {
  for (; bits != 0; bits &= bits - 1) action(lowest_bit(bits));
}

}  // namespace numagauge::srg
