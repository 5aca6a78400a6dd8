#include "apps/dataflow/idct.hpp"

#include <cmath>
#include <numeric>

#include "apps/dataflow/actor_mapping.hpp"
#include "base/random.hpp"
#include "topology/testing.hpp"

namespace numagauge::dataflow {
namespace {

Block through_actors(Block block) {
  for (int actor = 0; actor < kActors; ++actor) act(actor, block);
  return block;
}

// The standard's ranges, signs and limits, on 10,000 blocks each, from a generator of our own.
TEST(Idct, MeetsTheLimitsOfIeee1180) {
  constexpr int kBlocks = 10'000;
  EXPECT_EQ(through_actors({}), Block{});
  EXPECT_THAT(through_actors({80}), testing::Each(10));
  for (const auto& [low, high] : {std::pair(256, 255), {5, 5}, {300, 300}}) {
    for (const float sign : {1.0F, -1.0F}) {
      Random random(1);
      std::array<double, 64> sums{};
      std::array<double, 64> squares{};
      for (int trial = 0; trial < kBlocks; ++trial) {
        Block samples{};
        for (float& sample : samples)
          sample =
              sign * (static_cast<float>(random.below(low + high + 1)) - static_cast<float>(low));
        const Block coefficients = forward_dct(samples);
        const Block found = through_actors(coefficients);
        const Block expected = reference_idct(coefficients);
        for (int at = 0; at < 64; ++at) {
          const double error = found[at] - expected[at];
          ASSERT_LE(std::abs(error), 1);
          sums[at] += error / kBlocks;
          squares[at] += error * error / kBlocks;
        }
      }
      EXPECT_THAT(sums, testing::Each(testing::DoubleNear(0, 0.015)));
      EXPECT_THAT(squares, testing::Each(testing::Le(0.06)));
      EXPECT_NEAR(std::accumulate(sums.begin(), sums.end(), 0.0) / 64, 0, 0.0015);
      EXPECT_LE(std::accumulate(squares.begin(), squares.end(), 0.0) / 64, 0.02);
    }
  }
}

TEST(ActorMapping, FollowsTheMeshOrTheLatencies) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_THAT(cpus_of(mesh_seats(mapping, 9, false)), ElementsAre(0, 1, 4, 5, 2, 3, 6, 7, 8));
  EXPECT_THAT(cpus_of(mesh_seats(mapping, 9, true)), ElementsAre(0, 1, 4, 5, 7, 6, 3, 2, 8));
  // Odd and even cores are on different sockets, and the first is far from all.
  std::vector<std::vector<double>> latency(9, std::vector<double>(9));
  for (int pair = 0; pair < 81; ++pair)
    latency[pair / 9][pair % 9] =
        pair / 9 * (pair % 9) == 0 ? 500 : 20 + 100 * ((pair / 9 + pair % 9) % 2);
  const std::vector<int> chain = shortest_chain(latency, 7);
  double sum = 0;
  for (int step = 1; step < 7; ++step) sum += latency[chain[step - 1]][chain[step]];
  EXPECT_EQ(sum, 6 * 20 + 100);
}

}  // namespace
}  // namespace numagauge::dataflow
