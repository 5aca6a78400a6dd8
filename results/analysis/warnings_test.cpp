#include "results/analysis/warnings.hpp"

#include "results/analysis/csv.hpp"
#include "results/analysis/verdicts.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

class WarnedProbe : public testing::Test {
 protected:
  WarnedProbe() {
    run_.benchmarks.push_back({"latency", "", metric::kLatency, {}, {{}}});
    add_case(run_, {{axis_name::kBank, "0"}}, {metric::kLatency.of(100)}, random_);
  }
  Warnings warnings() const { return summarise(run_).benchmarks[0].cases[0].warnings; }
  double& sample(int round) { return run_.repetitions[round].metrics[0].value; }

  Random random_{1};
  numagauge::Run run_ = made_up_run(2);
};

TEST_F(WarnedProbe, TwoSpoiltSamplesOfNinePassAndThreeWarn) {
  run_.repetitions[0].warnings = {Warning::disturbed};
  run_.repetitions[4].warnings = {Warning::disturbed};
  EXPECT_THAT(warnings(), IsEmpty());
  run_.repetitions[8].warnings = {Warning::disturbed, Warning::throttled};
  EXPECT_THAT(warnings(), ElementsAre(Warning::disturbed));
}

TEST_F(WarnedProbe, ARepetitionForCountersHasNoSay) {
  run_.repetitions.resize(2);
  run_.repetitions[1].counted = true;
  run_.repetitions[1].warnings = {Warning::disturbed};
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(WarnedProbe, OneWildSampleIsNotNoisyButAWideIntervalIs) {
  sample(0) = 2000;
  EXPECT_THAT(warnings(), IsEmpty());
  sample(1) = 250;
  EXPECT_THAT(warnings(), ElementsAre(Warning::noisy));
}

TEST_F(WarnedProbe, TheyReachTheLastColumnAndTheVerdict) {
  run_.benchmarks[0].cases[0].warnings = {Warning::partly_cached};
  for (Repetition& repetition : run_.repetitions) repetition.warnings = {Warning::disturbed};
  const std::vector<std::string> lines = split(summary_csv(summarise(run_)), '\n');
  EXPECT_THAT(lines[0], testing::EndsWith(",status,reason,warnings"));
  EXPECT_THAT(lines[1], testing::EndsWith(",ok,,\"disturbed;partly-cached\""));
  EXPECT_EQ(judge(summarise(run_)).preamble, "Warnings on latency (disturbed, partly-cached).");
}

TEST_F(WarnedProbe, ACounterThatFailedItsCalibrationSaysSoInItsOwnRow) {
  run_.repetitions[0].metrics.push_back(metric::kRemoteShare.of(0.5));
  run_.context.counters.unreliable[metric::kRemoteShare] = "it counted 1%";
  const std::vector<std::string> lines = split(summary_csv(summarise(run_)), '\n');
  EXPECT_THAT(lines[1], testing::EndsWith(",ok,,"));
  EXPECT_THAT(lines[2], AllOf(HasSubstr(",remote_share,"),
                              testing::EndsWith(",ok,unreliable: it counted 1%,")));
}

TEST_F(WarnedProbe, ACaseWithoutFiguresHasNone) {
  run_.benchmarks[0].cases[0].warnings = {Warning::partly_cached};
  run_.repetitions.resize(1);
  run_.repetitions[0].status = Status::skipped;
  EXPECT_THAT(warnings(), IsEmpty());
}

}  // namespace
}  // namespace numagauge
