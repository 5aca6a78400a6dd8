#include "base/testing.hpp"
#include "placement/pages/census.hpp"
#include "topology/machine.hpp"

namespace numagauge {
namespace {

// On a host with one node, only the first half has anything to show.
TEST(MovePages, LocalPagesCostNoCallAndOthersGoInOneBatch) {
  if (placement_refusal()) GTEST_SKIP() << "this host: " << *placement_refusal();
  const std::vector<int> nodes = Machine::host().node_ids();
  const Buffer buffer(16 * kMiB, PageKind::base);
  steer(buffer.bytes(), {{nodes.front(), 1}}, PageKind::base);
  touch(buffer.bytes());
  hold(buffer.bytes(), {{nodes.front(), 1}});
  EXPECT_EQ(move_to_node(buffer.bytes(), nodes.front()), 0);
  EXPECT_EQ(move_to_node(buffer.bytes().first(kMiB), nodes.front()), 0);
  if (nodes.size() == 1) return;

  // A busy page may take a retry or two; calls of 2 MiB would make eight.
  EXPECT_THAT(move_to_node(buffer.bytes(), nodes.back()), testing::AnyOf(1, 2, 3));
  EXPECT_THAT(Census(buffer.bytes()).count(), ElementsAre(testing::Pair(nodes.back(), 16 * kMiB)));
}

}  // namespace
}  // namespace numagauge
