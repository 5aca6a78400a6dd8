#include "apps/histogram/one_hot.hpp"

#if defined(__x86_64__)

#include <hwy/targets.h>
#include <immintrin.h>

#include <algorithm>
#include <bit>
#include <cstring>

// Highway 1.0 has these instructions only in a target for which every kernel would be compiled once
// more, and it has no name for the adders' logic of three operands.
#define NUMAGAUGE_VBMI2 gnu::target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,popcnt")

namespace numagauge::histogram {
namespace {

using Bucket = OneHotTally::Bucket;
using Channel = OneHotTally::Channel;
constexpr std::size_t kVectorBytes = OneHotTally::kVectorBytes;
constexpr std::size_t kLevels = OneHotTally::kLevels;
constexpr std::size_t kStepSamples = OneHotTally::kStepSamples;
constexpr std::size_t kChunkPixels = OneHotTally::kChunkPixels;

// The compiler's own vectors, on which the usual operators work lane by lane.
using Words [[gnu::vector_size(kVectorBytes)]] = std::uint64_t;
using Digits = std::array<Words, kLevels>;

// Appends the channel's samples of `count` pixels to its buckets. Meanwhile it prefetches `count`
// bytes at `ahead`.
[[NUMAGAUGE_VBMI2]] void sort_into_buckets(const std::byte* pixels, std::size_t count,
                                           std::size_t pixel_bytes, std::uintptr_t ahead,
                                           Channel& channel) {
  const __m512i places = _mm512_loadu_si512(channel.places.data());
  auto& buckets = channel.buckets;
  std::array<std::uint8_t*, OneHotTally::kBuckets> ends{};
  for (std::size_t quarter = 0; quarter < ends.size(); ++quarter)
    ends[quarter] = &buckets[quarter].waiting[buckets[quarter].length];

  for (std::size_t pixel = 0; pixel < count; pixel += kVectorBytes) {
    __builtin_prefetch(reinterpret_cast<const char*>(ahead + pixel));
    __m512i samples = _mm512_setzero_si512();
    for (std::size_t vector = 0; vector < pixel_bytes; ++vector) {
      const __m512i bytes =
          _mm512_loadu_si512(pixels + pixel * pixel_bytes + vector * kVectorBytes);
      samples =
          _mm512_mask_permutexvar_epi8(samples, channel.pixels_in_vector[vector], places, bytes);
    }
    const std::uint64_t bit7 = _mm512_movepi8_mask(samples);
    const std::uint64_t bit6 = _mm512_test_epi8_mask(samples, _mm512_set1_epi8(1 << 6));
    const std::array in_quarter{~bit7 & ~bit6, ~bit7 & bit6, bit7 & ~bit6, bit7 & bit6};
#pragma GCC unroll 4
    for (std::size_t quarter = 0; quarter < ends.size(); ++quarter) {
      _mm512_storeu_si512(ends[quarter], _mm512_maskz_compress_epi8(in_quarter[quarter], samples));
      ends[quarter] += std::popcount(in_quarter[quarter]);
    }
  }

  for (std::size_t quarter = 0; quarter < ends.size(); ++quarter)
    buckets[quarter].length = ends[quarter] - buckets[quarter].waiting.data();
}

// Adds 2^Level vectors of one-hot words to the digits below that level, and returns the carry out
// of them. The vectors are numbered from `first`, and each stands for every eighth of 64 samples.
template <std::size_t Level>
[[NUMAGAUGE_VBMI2, gnu::always_inline]] inline __m512i add_words(const std::uint8_t* samples,
                                                                 std::size_t first,
                                                                 Digits& digits) {
  if constexpr (Level == 0) {
    constexpr __mmask8 kAllWords = 0xff;
    const auto bytes = Words(_mm512_load_si512(samples + first / 8 * kVectorBytes));
    // A rotation looks only at the lowest six bits of its count.
    return _mm512_maskz_rolv_epi64(kAllWords, _mm512_set1_epi64(1),
                                   __m512i(bytes >> (first % 8 * 8)));
  } else {
    constexpr int kOddNumberOfThree = 0x96;
    constexpr int kTwoOfThree = 0xe8;
    const __m512i one = add_words<Level - 1>(samples, first, digits);
    const __m512i other = add_words<Level - 1>(samples, first + (1 << (Level - 1)), digits);
    const auto digit = __m512i(digits[Level - 1]);
    digits[Level - 1] = Words(_mm512_ternarylogic_epi64(one, other, digit, kOddNumberOfThree));
    return _mm512_ternarylogic_epi64(one, other, digit, kTwoOfThree);
  }
}

// Adds 1 to a bin's byte for each of the words that has the bin's bit.
[[NUMAGAUGE_VBMI2]] __m512i count_bits(__m512i bytes, const std::array<std::uint64_t, 8>& words) {
  for (const std::uint64_t word : words)
    bytes = _mm512_mask_add_epi8(bytes, word, bytes, _mm512_set1_epi8(1));
  return bytes;
}

[[NUMAGAUGE_VBMI2]] void add_to_counts(__m512i bytes, std::size_t level, Bucket& bucket) {
  std::array<std::uint8_t, OneHotTally::kBucketBins> by_bin;
  _mm512_storeu_si512(by_bin.data(), bytes);
  for (std::size_t bin = 0; bin < by_bin.size(); ++bin) bucket.counts[bin] += by_bin[bin] << level;
}

// Leaves less than a step waiting.
[[NUMAGAUGE_VBMI2]] void add_whole_steps(Bucket& bucket) {
  constexpr std::size_t kMostSteps = kChunkPixels / kStepSamples;
  static_assert(8 * kMostSteps <= UINT8_MAX, "a byte must hold the carries of a chunk");
  const std::size_t steps = bucket.length / kStepSamples;
  if (steps == 0) return;

  Digits digits;
  for (std::size_t level = 0; level < kLevels; ++level)
    digits[level] = Words(_mm512_load_si512(bucket.digits[level].data()));
  __m512i carries = _mm512_setzero_si512();
  for (std::size_t step = 0; step < steps; ++step) {
    std::array<std::uint64_t, 8> words;
    _mm512_storeu_si512(words.data(),
                        add_words<kLevels>(&bucket.waiting[step * kStepSamples], 0, digits));
    carries = count_bits(carries, words);
  }
  for (std::size_t level = 0; level < kLevels; ++level)
    _mm512_store_si512(bucket.digits[level].data(), __m512i(digits[level]));
  add_to_counts(carries, kLevels, bucket);

  std::memcpy(bucket.waiting.data(), &bucket.waiting[steps * kStepSamples], kStepSamples);
  bucket.length %= kStepSamples;
}

[[NUMAGAUGE_VBMI2]] void empty_into_counts(Bucket& bucket) {
  for (std::size_t level = 0; level < kLevels; ++level)
    add_to_counts(count_bits(_mm512_setzero_si512(), bucket.digits[level]), level, bucket);
  bucket.digits = {};
  for (std::size_t place = 0; place < bucket.length; ++place)
    ++bucket.counts[bucket.waiting[place] % OneHotTally::kBucketBins];
  bucket.length = 0;
}

}  // namespace

bool OneHotTally::is_supported() {
  return (hwy::SupportedTargets() & HWY_AVX3) != 0 && __builtin_cpu_supports("avx512vbmi") &&
         __builtin_cpu_supports("avx512vbmi2");
}

OneHotTally::OneHotTally(const ImageShape& shape) : shape_(shape) {
  for (std::size_t channel = 0; channel < shape.channels; ++channel) {
    for (std::size_t pixel = 0; pixel < kVectorBytes; ++pixel) {
      const std::size_t sample = pixel * shape.channels + channel;
      const std::size_t upper_byte = (sample + 1) * shape.sample_bytes - 1;
      channels_[channel].places[pixel] = upper_byte % kVectorBytes;
      channels_[channel].pixels_in_vector[upper_byte / kVectorBytes] |= std::uint64_t{1} << pixel;
    }
  }
}

std::size_t OneHotTally::count_row(const std::byte* row) {
  const std::size_t pixels = shape_.width / kVectorBytes * kVectorBytes;
  const std::size_t pixel_bytes = shape_.channels * shape_.sample_bytes;
  for (std::size_t first = 0; first < pixels; first += kChunkPixels) {
    const std::size_t count = std::min(kChunkPixels, pixels - first);
    const std::byte* chunk = row + first * pixel_bytes;
    // The channels share the prefetching of what follows, which is no fault if nothing does.
    const std::uintptr_t next_chunk = reinterpret_cast<std::uintptr_t>(chunk) + count * pixel_bytes;
    for (std::size_t channel = 0; channel < shape_.channels; ++channel) {
      sort_into_buckets(chunk, count, pixel_bytes, next_chunk + channel * count,
                        channels_[channel]);
      for (Bucket& bucket : channels_[channel].buckets) add_whole_steps(bucket);
    }
  }
  return pixels;
}

void OneHotTally::move_into(Counts& counts) {
  for (std::size_t channel = 0; channel < shape_.channels; ++channel) {
    for (std::size_t quarter = 0; quarter < kBuckets; ++quarter) {
      Bucket& bucket = channels_[channel].buckets[quarter];
      empty_into_counts(bucket);
      for (std::size_t bin = 0; bin < kBucketBins; ++bin)
        counts[channel][quarter * kBucketBins + bin] += bucket.counts[bin];
      bucket.counts = {};
    }
  }
}

}  // namespace numagauge::histogram

#undef NUMAGAUGE_VBMI2

#else

namespace numagauge::histogram {

bool OneHotTally::is_supported() { return false; }
OneHotTally::OneHotTally(const ImageShape& shape) : shape_(shape) {}
std::size_t OneHotTally::count_row(const std::byte* /*row*/) { return 0; }
void OneHotTally::move_into(Counts& /*counts*/) {}

}  // namespace numagauge::histogram

#endif
