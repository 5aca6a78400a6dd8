#include "results/compare/drift.hpp"

#include <algorithm>

#include "results/compare/changes.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

// Relative deviations of a figure from run to run, from stint to stint, and between repetitions.
struct Drift {
  double of_runs = 0;
  double of_stints = 0;
  double of_repetitions = 0.01;
  int stints = 3;
};

class DriftingMachine {
 public:
  static constexpr int kFigures = 6;
  static constexpr int kTrials = 200;

  explicit DriftingMachine(const Drift& drift) : drift_(drift) {}

  // In how many trials a gate of 5% fails, if the first `slowed` figures take 30% longer.
  int failures(int runs_a_side, int slowed) {
    int count = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      const std::vector<Summary> before = measure(runs_a_side, 0);
      const std::vector<Summary> after = measure(runs_a_side, slowed);
      const auto fails = [](const Change& change) { return change.is_regression(5); };
      if (std::ranges::any_of(compare(before, after).figures, fails)) ++count;
    }
    return count;
  }

 private:
  std::vector<Summary> measure(int runs, int slowed) {
    std::vector<Summary> summaries;
    for (int number = 0; number < runs; ++number) {
      numagauge::Run run = made_up_run(1);
      run.benchmarks.push_back({"probe", "", metric::kTime, {}, {{}}});
      for (int figure = 0; figure < kFigures; ++figure)
        add_figure(run, std::to_string(figure), figure < slowed ? 1.3 : 1);
      summaries.push_back(summarise(run));
    }
    return summaries;
  }

  void add_figure(numagauge::Run& run, const std::string& name, double seconds) {
    run.benchmarks.back().cases.push_back({.name = name});
    const double of_run = noisy(seconds, drift_.of_runs, random_);
    const int rounds_a_stint = run.context.repetitions / drift_.stints;
    for (int stint = 0; stint < drift_.stints; ++stint) {
      const double of_stint = noisy(of_run, drift_.of_stints, random_);
      for (int round = 0; round < rounds_a_stint; ++round) {
        const Measure sample = metric::kTime.of(noisy(of_stint, drift_.of_repetitions, random_));
        run.repetitions.push_back({.benchmark = "probe",
                                   .name = name,
                                   .round = stint * rounds_a_stint + round,
                                   .metrics = {sample},
                                   .stint = stint});
      }
    }
  }

  Drift drift_;
  Random random_{1};
};

constexpr int kOneInTwenty = DriftingMachine::kTrials / 20;

TEST(Drift, FoolsOneRunASideButNotThree) {
  DriftingMachine machine({.of_runs = 0.08, .of_stints = 0.01});
  EXPECT_GT(machine.failures(1, 0), 5 * kOneInTwenty);
  EXPECT_LE(machine.failures(3, 0), kOneInTwenty);
}

TEST(Drift, ThreeRunsASideFindASlowdownOfThirtyPercent) {
  DriftingMachine calm({.of_runs = 0.025, .of_stints = 0.02});
  EXPECT_GE(calm.failures(3, 1), 19 * kOneInTwenty);
  DriftingMachine restless({.of_runs = 0.06, .of_stints = 0.04});
  EXPECT_GE(restless.failures(3, DriftingMachine::kFigures), 19 * kOneInTwenty);
}

TEST(Drift, RunsThatAgreeByLuckAreNoSurerThanTheirStints) {
  const auto run_at = [](double level, double swing) {
    return MetricSummary{.samples = {level / swing, level, level * swing},
                         .occasions = {{0, 0}, {1, 1}, {2, 2}},
                         .estimate = {level}};
  };
  const auto evidence = [&](double swing) {
    const MetricSummary fast = run_at(1, swing);
    const MetricSummary slow = run_at(1.2, swing);
    return shift_between({&fast, &fast, &fast}, {&slow, &slow, &slow}).difference.evidence;
  };
  EXPECT_EQ(evidence(1.02), Evidence::real);
  EXPECT_EQ(evidence(1.2), Evidence::none);
}

TEST(Drift, WhatStintsRevealWidensOneRunASide) {
  DriftingMachine unrevealed({.of_stints = 0.04, .stints = 1});
  EXPECT_GT(unrevealed.failures(1, 0), 5 * kOneInTwenty);
  DriftingMachine revealed({.of_stints = 0.04});
  EXPECT_LE(revealed.failures(1, 0), kOneInTwenty);
  EXPECT_GE(revealed.failures(1, DriftingMachine::kFigures), 19 * kOneInTwenty);
}

}  // namespace
}  // namespace numagauge
