#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/random.hpp"

namespace numagauge {

// Lets a reference be kept as one word a row. Every repetition sums its whole output, so this runs
// four independent lanes at memory speed, several times faster than zlib's CRC. Each step is a
// bijection, so a change within one word always shows.
inline std::uint64_t checksum(const void* data, std::size_t size) {
  using Lanes = std::array<std::uint64_t, 4>;
  Lanes sums{1, 2, 3, 4};
  const auto absorb = [&](std::size_t offset, std::size_t count) {
    Lanes words{};
    std::memcpy(words.data(), static_cast<const char*>(data) + offset, count);
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      const std::uint64_t product = (sums[lane] ^ words[lane]) * 0x9e3779b97f4a7c15;
      sums[lane] = product ^ (product >> 29);
    }
  };
  std::size_t offset = 0;
  for (; offset + sizeof(Lanes) <= size; offset += sizeof(Lanes)) absorb(offset, sizeof(Lanes));
  if (offset < size) absorb(offset, size - offset);
  return mix(mix(mix(mix(size ^ sums[0]) ^ sums[1]) ^ sums[2]) ^ sums[3]);
}

}  // namespace numagauge
