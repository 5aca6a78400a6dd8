#include "results/report/published.hpp"

#include "results/testing.hpp"

namespace numagauge {
namespace {

// This machine's largest NUMA factor, as the table gives it, among 256 cells that scatter by 5%.
std::string largest_numa_factor(double true_factor, std::uint64_t seed) {
  Random random(seed);
  Run run = made_up_run(16);
  run.benchmarks.push_back({"latency", "", metric::kLatency, {}, {{}}});
  for (int cell = 0; cell < 256; ++cell) {
    const Measure factor = metric::kNumaFactor.of(cell == 7 ? true_factor : 1);
    add_case(run, {{"cell", std::to_string(cell)}}, {factor}, random, 0.05);
  }
  return published_table(summarise(run)).rows.at(0).at(2);
}

TEST(Published, TheLargestOfManyEqualCellsIsNoRatio) {
  for (std::uint64_t seed = 0; seed < 5; ++seed)
    EXPECT_EQ(largest_numa_factor(1, seed), "no difference found");
}

TEST(Published, ARealNumaFactorShowsAmongManyCells) {
  EXPECT_NEAR(std::stod(largest_numa_factor(1.5, 1)), 1.5, 0.08);
}

}  // namespace
}  // namespace numagauge
