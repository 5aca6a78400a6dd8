#include "placement/pages/stray_frames.hpp"

#include "base/testing.hpp"
#include "placement/pages/census.hpp"
#include "topology/machine.hpp"

namespace numagauge {
namespace {

class StrayFrames : public testing::Test {
 protected:
  void SetUp() override {
    if (nodes_.size() == 1 || placement_refusal() || huge_page_refusal())
      GTEST_SKIP() << "this host cannot put huge pages on two nodes";
  }

  static Buffer placed_on(const NodeWeights& nodes) {
    Buffer buffer(16 * page_size(PageKind::huge), PageKind::huge);
    steer(buffer.bytes(), nodes, PageKind::huge);
    touch(buffer.bytes());
    return buffer;
  }

  std::vector<int> nodes_ = Machine::host().node_ids();
};

TEST_F(StrayFrames, GatheringMovesOnlyThoseOnOtherNodes) {
  const int first = nodes_.front();
  const int last = nodes_.back();
  const Buffer buffer = placed_on({{first, 1}, {last, 1}});
  const Census before(buffer.bytes());
  gather_frames(buffer.bytes(), {last, first});
  EXPECT_EQ(Census(buffer.bytes()).moved_since(before), 0);
  gather_frames(buffer.bytes(), {last});
  EXPECT_THAT(Census(buffer.bytes()).count(), ElementsAre(testing::Pair(last, buffer.size())));
}

TEST_F(StrayFrames, EveningOutRestoresWhatSteeringGave) {
  for (const int weight : {1, 3}) {
    const NodeWeights nodes{{nodes_.front(), 1}, {nodes_.back(), weight}};
    const Buffer buffer = placed_on(nodes);
    const Census steered(buffer.bytes());
    move_to_node(buffer.bytes().last(buffer.size() / 2), nodes_.front());
    ASSERT_GT(Census(buffer.bytes()).moved_since(steered), 0);
    even_out_frames(buffer.bytes(), nodes);
    EXPECT_EQ(Census(buffer.bytes()).moved_since(steered), 0) << "weights 1 and " << weight;
  }
}

}  // namespace
}  // namespace numagauge
