#include "microbench/support/scatter.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace numagauge::microbench {
namespace {

// The offsets of this many lines stay in the first-level cache, and no prefetcher remembers as
// many streams.
constexpr std::size_t kMostColumns = 1024;

}  // namespace

Scatter::Scatter(Bytes bytes)
    : first_pass_(std::min<std::size_t>(kMostColumns, bytes / kStreamLine)),
      rows_(bytes / bytes_per_pass()) {
  for (std::size_t column = 0; column < first_pass_.size(); ++column) {
    const std::uint64_t row = mix(column) % rows_;
    first_pass_[column] = row * bytes_per_pass() + column * kStreamLine;
  }
  Random(bytes).shuffle(first_pass_);
}

ScatteredLines Scatter::pass(std::uint64_t number) const {
  return {first_pass_, number % rows_ * bytes_per_pass(), rows_ * bytes_per_pass()};
}

}  // namespace numagauge::microbench
