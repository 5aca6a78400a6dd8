// Counting with vectors, on processors that have AVX-512 with VBMI2: Ice Lake, Zen 4 and later.
//
// A table takes one store for each sample, and a core does about one such store in a cycle. Here
// the samples are first sorted into four buckets by their two upper bits. Each then becomes a word
// in which only the bit of its bin is set, and carry-save adders sum those words bit by bit, eight
// words at a time. The method is Harold Aptroot's.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "apps/histogram/counts.hpp"
#include "apps/io/image.hpp"

namespace numagauge::histogram {

class OneHotTally {
 public:
  // False on other processors, and if NUMAGAUGE_SIMD rules AVX-512 out. Nothing else here may be
  // called then.
  static bool is_supported();

  explicit OneHotTally(const ImageShape& shape);

  // Counts a row's pixels, except the last fewer than 64. Returns how many it has counted.
  std::size_t count_row(const std::byte* row);
  // Adds what has been counted to `counts`, and starts again from nothing.
  void move_into(Counts& counts);

  static constexpr std::size_t kVectorBytes = 64;
  static constexpr std::size_t kBuckets = 4;
  static constexpr std::size_t kBucketBins = kBins / kBuckets;
  // The adders take 2^kLevels vectors of eight words in a step.
  static constexpr std::size_t kLevels = 5;
  static constexpr std::size_t kStepSamples = 8 << kLevels;
  // So many pixels are sorted before any are added. They and their buckets fit the first cache.
  static constexpr std::size_t kChunkPixels = 4096;

  // The samples of one channel that lie in one quarter of the bins. A sample is in one of three
  // places: it waits, or the adders hold it, or they have carried it over into the counts.
  struct alignas(kVectorBytes) Bucket {
    std::array<std::uint8_t, kChunkPixels + 2 * kStepSamples> waiting;
    // For each of eight words and each bin, a number of kLevels binary digits.
    std::array<std::array<std::uint64_t, 8>, kLevels> digits;
    std::array<std::uint32_t, kBucketBins> counts;
    std::size_t length;  // of `waiting`
  };

  struct Channel {
    // For each of 64 pixels, where the channel's sample lies in the vector that holds it.
    std::array<std::uint8_t, kVectorBytes> places;
    // For each of those vectors, a bit for each pixel whose sample it holds.
    std::array<std::uint64_t, 2 * kMostChannels> pixels_in_vector;
    std::array<Bucket, kBuckets> buckets;
  };

 private:
  ImageShape shape_;
  std::array<Channel, kMostChannels> channels_{};
};

}  // namespace numagauge::histogram
