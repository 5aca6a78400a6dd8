#include "microbench/support/scatter.hpp"

#include <set>

#include "base/testing.hpp"

namespace numagauge::microbench {
namespace {

TEST(Scatter, VisitsEveryLineOnceBeforeItRepeatsAny) {
  for (const Bytes bytes : {Bytes{512}, 64 * kKiB, 100 * kKiB, kMiB + 512}) {
    const Scatter scatter(bytes);
    const std::uint64_t passes = bytes / scatter.bytes_per_pass();
    std::set<Bytes> seen;
    for (std::uint64_t number = 5; number < 5 + passes; ++number) {
      const ScatteredLines lines = scatter.pass(number);
      for (std::size_t index = 0; index < lines.size(); ++index) seen.insert(lines[index]);
    }
    EXPECT_EQ(seen.size() * kStreamLine, passes * scatter.bytes_per_pass());
    EXPECT_EQ(*seen.rbegin() + kStreamLine, passes * scatter.bytes_per_pass());
  }
}

TEST(Scatter, GivesAPrefetcherNoStride) {
  const Scatter scatter(64 * kMiB);
  const ScatteredLines lines = scatter.pass(3);
  std::set<Bytes> strides;
  for (std::size_t index = 1; index < lines.size(); ++index)
    strides.insert(lines[index] - lines[index - 1]);
  EXPECT_GT(strides.size(), lines.size() * 99 / 100);
}

}  // namespace
}  // namespace numagauge::microbench
