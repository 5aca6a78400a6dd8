#include "launch/exec/thread_plan.hpp"

#include "topology/testing.hpp"

namespace numagauge {
namespace {

using testing::ElementsAre;

// CPUs 2n and 2n+1 are the siblings of core n, and each node has two cores.
ThreadPlan plan_on_two_nodes(std::optional<int> threads, Binding binding = Binding::spread,
                             const std::vector<int>& usable = {0, 1, 2, 3, 4, 5, 6, 7}) {
  const Mapping mapping = on_synthetic("auto", "pack:2 [numa(memory=8GB)] core:2 pu:2");
  return plan_threads(mapping, usable, threads, binding);
}

TEST(ThreadPlan, WithoutACountNeighboursInNumberAreNeighboursOnTheMachine) {
  const ThreadPlan plan = plan_on_two_nodes(std::nullopt);
  EXPECT_THAT(plan.cpus, ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(plan.places, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
  EXPECT_EQ(plan.openmp_binding, "spread");
}

TEST(ThreadPlan, TheExpectedThreadsComeFirstAndNoCpuIsLeftOut) {
  EXPECT_THAT(plan_on_two_nodes(2).places, ElementsAre(0, 4, 2, 6, 1, 3, 5, 7));
  EXPECT_THAT(plan_on_two_nodes(2, Binding::close).places, ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
  EXPECT_THAT(plan_on_two_nodes(20).cpus, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
}

TEST(ThreadPlan, ARankKeepsToItsShare) {
  EXPECT_THAT(plan_on_two_nodes(2, Binding::spread, {4, 5, 6, 7}).cpus, ElementsAre(4, 6, 5, 7));
  EXPECT_THAT(plan_on_two_nodes(2, Binding::spread, {}).cpus, ElementsAre());
}

}  // namespace
}  // namespace numagauge
