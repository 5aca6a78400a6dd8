// The serial reference: a scanline flood fill that shares no code with the kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "apps/srg/scan.hpp"

namespace numagauge::srg {

// A bit for each voxel.
class Mask {
 public:
  explicit Mask(const Triple& size)
      : size_(size), row_words_(size[0] / 64 + 2), words_(row_words_ * size[1] * size[2]) {}

  bool at(std::size_t x, std::size_t y, std::size_t z) const {
    return ((words_[index(x, y, z)] >> (x % 64)) & 1) != 0;
  }
  void flip(std::size_t x, std::size_t y, std::size_t z) {
    words_[index(x, y, z)] ^= std::uint64_t{1} << (x % 64);
  }
  void add(std::size_t x, std::size_t y, std::size_t z, std::uint64_t bits) {
    words_[index(x, y, z)] |= bits;
  }
  // 64 voxels from x on; those beyond the row are 0.
  std::uint64_t run(std::size_t x, std::size_t y, std::size_t z) const {
    const std::uint64_t* word = &words_[index(x, y, z)];
    return word[0] >> (x % 64) | (word[1] << 1) << (63 - x % 64);
  }

 private:
  std::size_t index(std::size_t x, std::size_t y, std::size_t z) const {
    return (z * size_[1] + y) * row_words_ + x / 64;
  }

  Triple size_;
  std::size_t row_words_;
  std::vector<std::uint64_t> words_;
};

Mask flood_fill(const Scan& scan, const Start& start, Criterion criterion);

}  // namespace numagauge::srg
