#include "apps/dataflow/idct.hpp"

#include <cmath>
#include <numeric>

#include "base/random.hpp"
#include "base/testing.hpp"

namespace numagauge::dataflow {
namespace {

using BySample = std::array<double, kBlockSamples>;

Block through_actors(Block block) {
  for (int actor = 0; actor < kActors; ++actor) act(actor, block);
  return block;
}

double mean_of(const BySample& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / kBlockSamples;
}

// The standard's test on samples from `least` to `greatest`, with a generator of our own.
void expect_ieee_1180_limits(int least, int greatest, int sign) {
  constexpr int kBlocks = 10'000;
  Random random(1);
  BySample mean_errors{};
  BySample mean_square_errors{};
  for (int trial = 0; trial < kBlocks; ++trial) {
    Block samples{};
    for (float& sample : samples) {
      const int drawn = least + static_cast<int>(random.below(greatest - least + 1));
      sample = static_cast<float>(sign * drawn);
    }
    const Block coefficients = forward_dct(samples);
    const Block found = through_actors(coefficients);
    const Block expected = reference_idct(coefficients);
    for (std::size_t sample = 0; sample < kBlockSamples; ++sample) {
      const double error = found[sample] - expected[sample];
      ASSERT_LE(std::abs(error), 1);
      mean_errors[sample] += error / kBlocks;
      mean_square_errors[sample] += error * error / kBlocks;
    }
  }
  EXPECT_THAT(mean_errors, testing::Each(testing::DoubleNear(0, 0.015)));
  EXPECT_THAT(mean_square_errors, testing::Each(testing::Le(0.06)));
  EXPECT_NEAR(mean_of(mean_errors), 0, 0.0015);
  EXPECT_LE(mean_of(mean_square_errors), 0.02);
}

TEST(Idct, MeetsTheLimitsOfIeee1180) {
  EXPECT_EQ(through_actors({}), Block{});
  EXPECT_THAT(through_actors({80}), testing::Each(10));
  for (const int sign : {1, -1}) {
    expect_ieee_1180_limits(-256, 255, sign);
    expect_ieee_1180_limits(-5, 5, sign);
    expect_ieee_1180_limits(-300, 300, sign);
  }
}

}  // namespace
}  // namespace numagauge::dataflow
