// Counting the samples of an image's rows, by channel. A 16-bit sample counts by its upper byte.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "apps/io/image.hpp"

namespace numagauge::histogram {

inline constexpr std::size_t kBins = 256;
inline constexpr std::size_t kMostChannels = 4;
using Counts = std::array<std::array<std::uint64_t, kBins>, kMostChannels>;

// One thread's counts. Memory that holds only zeros is an empty tally.
class Tally {
 public:
  void count_row(const ImageShape& shape, const std::byte* row);
  // Adds what has been counted to `counts`, and starts again from nothing. The tally's own counters
  // have 32 bits, so call this after each work item.
  void move_into(Counts& counts, std::size_t channels);

 private:
  // Twelve samples are whole pixels for any number of channels. A table for each position among
  // them keeps equal neighbours from waiting for each other's increment.
  static constexpr std::size_t kPositions = 12;
  // One more cache line, so that equal bins of two tables are never 4 KiB apart.
  static constexpr std::size_t kPadding = 16;

  template <std::size_t SampleBytes>
  void count_samples(const std::byte* row, std::size_t samples);

  std::array<std::array<std::uint32_t, kBins + kPadding>, kPositions> tables_;
};

}  // namespace numagauge::histogram
