// The serial reference: a scanline flood fill that shares no code with the kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "apps/srg/bits.hpp"
#include "apps/srg/scan.hpp"

namespace numagauge::srg {

// A bit for each voxel. Each row ends with a clear word, so that `bits_from` may read past its end.
class Mask {
 public:
  explicit Mask(const Triple& size)
      : height_(size[kY]),
        row_words_(size[kX] / kWordBits + 2),
        words_(row_words_ * size[kY] * size[kZ]) {}

  bool at(std::size_t x, std::size_t y, std::size_t z) const {
    return (words_[index(x, y, z)] & bit(x % kWordBits)) != 0;
  }
  void flip(std::size_t x, std::size_t y, std::size_t z) {
    words_[index(x, y, z)] ^= bit(x % kWordBits);
  }
  // Sets the 64 voxels from `x` on, which must be a multiple of 64.
  void set_word(std::size_t x, std::size_t y, std::size_t z, std::uint64_t bits) {
    words_[index(x, y, z)] = bits;
  }
  // The 64 voxels from any `x` on. Those beyond the row are 0.
  std::uint64_t bits_from(std::size_t x, std::size_t y, std::size_t z) const {
    const std::size_t word = index(x, y, z);
    const std::size_t shift = x % kWordBits;
    if (shift == 0) return words_[word];
    return (words_[word] >> shift) | (words_[word + 1] << (kWordBits - shift));
  }

 private:
  std::size_t index(std::size_t x, std::size_t y, std::size_t z) const {
    return (z * height_ + y) * row_words_ + x / kWordBits;
  }

  std::size_t height_;
  std::size_t row_words_;
  std::vector<std::uint64_t> words_;
};

// The 6-connected region around the seed.
Mask flood_fill(const Scan& scan, const Start& start, Criterion criterion);

}  // namespace numagauge::srg
