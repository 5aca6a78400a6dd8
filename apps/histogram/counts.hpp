// A histogram for each channel. A 16-bit sample counts by its upper byte.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace numagauge::histogram {

inline constexpr std::size_t kBins = 256;
inline constexpr std::size_t kMostChannels = 4;
using Counts = std::array<std::array<std::uint64_t, kBins>, kMostChannels>;

}  // namespace numagauge::histogram
