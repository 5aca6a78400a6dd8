// Counting the samples of an image's rows, by channel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "apps/histogram/counts.hpp"
#include "apps/histogram/one_hot.hpp"
#include "apps/io/image.hpp"

namespace numagauge::histogram {

// One thread's counts. Vectors do what they can, and tables do the rest.
class Tally {
 public:
  explicit Tally(const ImageShape& shape);

  void count_row(const std::byte* row);
  // Adds what has been counted to `counts`, and starts again from nothing. The tally's own counters
  // have 32 bits, so call this after each work item.
  void move_into(Counts& counts);

 private:
  // Twelve samples are whole pixels for any number of channels. A table for each position among
  // them keeps equal neighbours from waiting for each other's increment.
  static constexpr std::size_t kPositions = 12;
  // One more cache line, so that equal bins of two tables are never 4 KiB apart.
  static constexpr std::size_t kPadding = 16;

  template <std::size_t SampleBytes>
  void count_samples(const std::byte* row, std::size_t samples);

  std::optional<OneHotTally> vectors_;
  ImageShape shape_;
  std::array<std::array<std::uint32_t, kBins + kPadding>, kPositions> tables_{};
};

}  // namespace numagauge::histogram
