#include "harness/plan/benchmark.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

// Two sockets of 64 cores, each as four nodes with 32 MB of cache.
TEST(WorkItems, LeaveSomethingToStealOn128Cores) {
  const Mapping mapping =
      on_synthetic("auto", "pack:2 group:4 [numa(memory=64GB)] l3:1(size=32MB) core:16 pu:1");
  const std::vector<Plan> plans = plan_run(
      {"blur", "fft", "epfilter", "histogram", "raytrace", "stencil"}, mapping,
      MemoryBudget::of(mapping.machine()), Preset::usual(), {{"placement", "clustered-stealing"}});
  ASSERT_EQ(plans.size(), 6);
  for (const Plan& plan : plans) {
    const Case& planned = plan.cases.at(0);
    EXPECT_FALSE(planned.warnings.contains(Warning::cannot_steal))
        << plan.info.name << " " << planned.name;
  }
}

}  // namespace
}  // namespace numagauge
