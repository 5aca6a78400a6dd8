#include "launch/exec/ranks.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Ranks, SharesAreWholeCoresWhileThereAreEnough) {
  const Machine machine = Machine::synthetic("pack:2 [numa(memory=8GB)] core:2 pu:2");
  EXPECT_THAT(share_of_cpus(machine, machine.cpu_ids(), {1, 2}), testing::ElementsAre(4, 5, 6, 7));
  EXPECT_THAT(share_of_cpus(machine, machine.cpu_ids(), {1, 3}), testing::ElementsAre(2, 3));
  EXPECT_THAT(share_of_cpus(machine, machine.cpu_ids(), {5, 8}), testing::ElementsAre(5));
  EXPECT_THAT(share_of_cpus(machine, machine.cpu_ids(), {0, 9}), testing::IsEmpty());
}

TEST(Ranks, TheSharesTogetherHoldEachCpuOnce) {
  const Machine machine = Machine::synthetic("pack:3 [numa(memory=8GB)] core:5 pu:2");
  for (int count = 1; count <= 30; ++count) {
    std::vector<int> all;
    for (int index = 0; index < count; ++index) {
      const std::vector<int> share = share_of_cpus(machine, machine.cpu_ids(), {index, count});
      EXPECT_FALSE(share.empty());
      all.insert(all.end(), share.begin(), share.end());
    }
    EXPECT_EQ(all, machine.cpu_ids()) << count << " ranks";
  }
}

TEST(Ranks, ReadsSlurmsListOfTasks) {
  EXPECT_EQ(tasks_on_node("4", 0), 4);
  EXPECT_EQ(tasks_on_node("4(x2),3", 1), 4);
  EXPECT_EQ(tasks_on_node("4(x2),3", 2), 3);
  EXPECT_EQ(tasks_on_node("4(x2),3", 3), std::nullopt);
  EXPECT_EQ(tasks_on_node("", 0), std::nullopt);
}

}  // namespace
}  // namespace numagauge
