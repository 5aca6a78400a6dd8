#include "apps/histogram/counting.hpp"

namespace numagauge::histogram {

// A core can store to one counter in each cycle, so the loop has as little else as possible: each
// sample is one load and one increment. Taking samples out of a wider word costs more instructions.
template <std::size_t SampleBytes>
void Tally::count_samples(const std::byte* row, std::size_t samples) {
  constexpr std::size_t kUnrolled = 4 * kPositions;
  const auto* upper_bytes = reinterpret_cast<const std::uint8_t*>(row) + (SampleBytes - 1);
  std::size_t at = 0;
  for (; at + kUnrolled <= samples; at += kUnrolled) {
    const std::uint8_t* next = upper_bytes + at * SampleBytes;
#pragma GCC unroll 48
    for (std::size_t step = 0; step < kUnrolled; ++step)
      ++tables_[step % kPositions][next[step * SampleBytes]];
  }
  for (; at < samples; ++at) ++tables_[at % kPositions][upper_bytes[at * SampleBytes]];
}

Tally::Tally(const ImageShape& shape) : shape_(shape) {
  if (OneHotTally::is_supported()) vectors_.emplace(shape);
}

void Tally::count_row(const std::byte* row) {
  const std::size_t counted = vectors_ ? vectors_->count_row(row) * shape_.channels : 0;
  const std::byte* rest = row + counted * shape_.sample_bytes;
  if (shape_.sample_bytes == 1) {
    count_samples<1>(rest, shape_.row_samples() - counted);
  } else {
    count_samples<2>(rest, shape_.row_samples() - counted);
  }
}

void Tally::move_into(Counts& counts) {
  if (vectors_) vectors_->move_into(counts);
  for (std::size_t position = 0; position < kPositions; ++position) {
    for (std::size_t bin = 0; bin < kBins; ++bin)
      counts[position % shape_.channels][bin] += tables_[position][bin];
    tables_[position] = {};
  }
}

}  // namespace numagauge::histogram
