#include "apps/dataflow/actor_mapping.hpp"

#include "topology/testing.hpp"

namespace numagauge::dataflow {
namespace {

TEST(ActorMapping, FollowsTheMesh) {
  const Mapping mapping = on_synthetic("16-srp");
  EXPECT_THAT(cpus_of(seat_actors(mapping, 9, ActorMapping::row_order)),
              ElementsAre(0, 1, 4, 5, 2, 3, 6, 7, 8));
  EXPECT_THAT(cpus_of(seat_actors(mapping, 9, ActorMapping::serpentine)),
              ElementsAre(0, 1, 4, 5, 7, 6, 3, 2, 8));
}

// Odd and even cores are on different sockets, and core 0 is far from all.
TEST(ActorMapping, AShortChainCrossesBetweenSocketsOnce) {
  constexpr int kCores = 9;
  constexpr double kWithinSocket = 20;
  constexpr double kBetweenSockets = 120;
  LatencyMatrix latency(kCores, std::vector<double>(kCores, 500));
  for (int from = 1; from < kCores; ++from) {
    for (int to = 1; to < kCores; ++to)
      latency[from][to] = from % 2 == to % 2 ? kWithinSocket : kBetweenSockets;
  }
  const std::vector<int> chain = shortest_chain(latency, 7);
  double cost = 0;
  for (std::size_t step = 1; step < chain.size(); ++step)
    cost += latency[chain[step - 1]][chain[step]];
  EXPECT_EQ(cost, 5 * kWithinSocket + kBetweenSockets);
}

}  // namespace
}  // namespace numagauge::dataflow
