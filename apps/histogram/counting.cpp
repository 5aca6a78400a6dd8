#include "apps/histogram/counting.hpp"

#include <cstring>

namespace numagauge::histogram {

void Tally::count_row(const ImageShape& shape, const std::byte* row) {
  const std::size_t samples = shape.row_samples();
  std::size_t at = 0;
  if (shape.sample_bytes == 1) {
    for (; at + kPositions <= samples; at += kPositions) {
      std::array<std::uint32_t, kPositions / 4> words;
      std::memcpy(words.data(), row + at, kPositions);
      for (std::size_t position = 0; position < kPositions; ++position) {
        const auto bin = static_cast<std::uint8_t>(words[position / 4] >> (8 * (position % 4)));
        ++tables_[position][bin];
      }
    }
  }
  for (; at < samples; ++at) {
    const std::byte upper = row[(at + 1) * shape.sample_bytes - 1];
    ++tables_[at % kPositions][std::to_integer<unsigned>(upper)];
  }
}

void Tally::move_into(Counts& counts, std::size_t channels) {
  for (std::size_t position = 0; position < kPositions; ++position) {
    for (std::size_t bin = 0; bin < kBins; ++bin)
      counts[position % channels][bin] += tables_[position][bin];
    tables_[position] = {};
  }
}

}  // namespace numagauge::histogram
