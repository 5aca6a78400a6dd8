#include "results/analysis/verdict.hpp"

#include "results/analysis/csv.hpp"
#include "results/analysis/readings.hpp"
#include "results/analysis/verdicts.hpp"
#include "results/records/codec.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

using testing::Not;

std::vector<Measure> takes(double seconds, double local = 1) {
  return {metric::kTime.of(seconds), metric::kLocalFraction.of(local)};
}
Verdict verdict_of(const Run& run) { return judge(summarise(run)).each.at(0); }

TEST(Statistics, AnIntervalNeedsSixSamplesAndCoversTheMedian) {
  EXPECT_FALSE(estimate({1, 2, 3, 4, 5}).interval);
  const Estimate nine = estimate({9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(std::tuple(nine.interval->low, nine.median, nine.interval->high), std::tuple(2, 5, 8));
}

// The expected values are SciPy's, from mannwhitneyu(method="exact").
TEST(Statistics, PValuesAreExact) {
  using Samples = std::vector<double>;
  EXPECT_NEAR(differ(Samples{1, 2, 3, 4}, Samples{5, 6, 7, 8}, 1).p, 2.0 / 70, 1e-12);
  EXPECT_NEAR(differ(Samples{19, 22, 16, 29, 24}, Samples{20, 11, 17, 12}, 1).p, 1.0 / 9, 1e-12);
  EXPECT_EQ(differ(Samples{1, 2, 3}, Samples{50, 60, 70}, 1).evidence, Evidence::too_few);
  EXPECT_EQ(differ(Samples(9, 100), Samples(9, 102), 1).evidence, Evidence::none);
  EXPECT_EQ(differ(Samples(40, 100), Samples(40, 104), 1).evidence, Evidence::real);
}

TEST(Verdict, NamesAWinnerAmongEqualsAtMostOneTimeInTwenty) {
  Random random(1);
  for (const int rivals : {2, 4, 9}) {
    int winners = 0;
    for (int trial = 0; trial < 400; ++trial) {
      numagauge::Run run = made_up_run(2);
      add_application(run);
      for (int rival = 0; rival < rivals; ++rival)
        add_case(run, {{"placement", std::to_string(rival)}}, takes(1), random, 0.1);
      winners += verdict_of(run).winner.empty() ? 0 : 1;
    }
    EXPECT_LE(winners, 20) << rivals;
  }
}

TEST(Verdict, FindsATenthAtTwoPercentNoise) {
  Random random(2);
  for (int trial = 0; trial < 100; ++trial) {
    numagauge::Run run = made_up_run(2);
    add_application(run);
    for (int rival = 0; rival < 9; ++rival)
      add_case(run, {{"placement", std::to_string(rival)}}, takes(rival == 5 ? 0.9 : 1), random);
    EXPECT_EQ(verdict_of(run).winner, "5");
  }
}

class Contested : public testing::Test {
 protected:
  void fill(int nodes, int repetitions = 9) {
    run_ = made_up_run(nodes);
    run_.context.repetitions = repetitions;
    add_application(run_);
    add_placement(run_, "one-bank", "static", takes(2, 0.25), random_);
    add_placement(run_, "first-touch", "static", takes(1), random_);
    add_placement(run_, "clustered", "clustered", takes(0.995), random_);
  }
  Random random_{3};
  numagauge::Run run_;
};

TEST_F(Contested, RecommendsTheSimplestOfTheBest) {
  fill(4);
  const Verdict verdict = verdict_of(run_);
  EXPECT_EQ(verdict.recommended, "first-touch");
  EXPECT_THAT(verdict.text, HasSubstr("local pages 100% against 25%"));
  EXPECT_THAT(verdict.text, HasSubstr("the pages make the difference"));
  EXPECT_THAT(verdict.how.text, HasSubstr("place pages as first-touch"));
}

TEST_F(Contested, CreditsPagesOnlyFromAPairWithOneSchedule) {
  fill(4);
  add_placement(run_, "replicate", "dynamic", takes(0.5), random_);
  EXPECT_THAT(verdict_of(run_).text, HasSubstr("add --placement one-bank+dynamic"));
  add_placement(run_, "one-bank", "dynamic", takes(1), random_);
  EXPECT_THAT(verdict_of(run_).text, testing::ContainsRegex("The pages alone give (1.9|2.0)"));
}

TEST_F(Contested, GivesNoVerdictOnPagesOnOneNodeOrInCache) {
  fill(1);
  EXPECT_THAT(judge(summarise(run_)).preamble, HasSubstr("page placement cannot matter"));
  EXPECT_THAT(verdict_of(run_).text, Not(HasSubstr("first-touch")));
  fill(4);
  for (CaseInfo& one : run_.benchmarks[0].cases) one.cache_resident = true;
  EXPECT_THAT(verdict_of(run_).text,
              testing::AllOf(HasSubstr("cache-resident"), Not(HasSubstr("first-touch"))));
}

TEST_F(Contested, TooFewRepetitionsIsNotNoDifference) {
  fill(4, 3);
  run_.context.mapping.machine.all_cores = 192;
  EXPECT_THAT(verdict_of(run_).text,
              HasSubstr("Too few repetitions to decide; use --repetitions 5"));
  EXPECT_THAT(judge(summarise(run_)).preamble, testing::StartsWith("Granted 16 of 192 cores."));
}

TEST_F(Contested, AVerdictFromSomeClustersSaysSo) {
  fill(4);
  for (CaseInfo& one : run_.benchmarks[0].cases) one.facts.part_of_machine = "4 of 64 clusters";
  EXPECT_EQ(judge(summarise(run_)).preamble, "The applications ran on 4 of 64 clusters.");
}

TEST_F(Contested, OneInvalidRepetitionVoidsTheCase) {
  fill(4);
  run_.repetitions[12].status = Status::invalid;
  run_.repetitions[12].reason = "=moved, \"twice\"";
  EXPECT_EQ(verdict_of(run_).recommended, "clustered+clustered");
  EXPECT_THAT(summary_csv(summarise(run_)),
              HasSubstr("first-touch,time,,,,,0,exact,false,invalid,\"'=moved, \"\"twice\"\"\"\n"));
}

TEST_F(Contested, BreakEvenIsTheExtraStartOverTheGain) {
  fill(4);
  add_placement(run_, "serial-touch", "static",
                {metric::kSetup.of(1), metric::kFirstPass.of(2), metric::kTime.of(2)}, random_);
  add_placement(run_, "next-touch", "static",
                {metric::kSetup.of(1), metric::kFirstPass.of(7.5), metric::kTime.of(1)}, random_)
      .facts.serial_case = "placement=serial-touch";
  add_placement(run_, "autonuma", "static",
                {metric::kSetup.of(1), metric::kFirstPass.of(9), metric::kTime.of(2)}, random_)
      .facts.serial_case = "placement=serial-touch";
  run_.benchmarks[0].cases[4].facts.pays_off_later = true;
  EXPECT_THAT(verdict_of(run_).text,
              HasSubstr("next-touch pays off against serial-touch after 7 passes"));
  EXPECT_EQ(summarise(run_).benchmarks[0].cases.back().find(metric::kBreakEven), nullptr);
}

TEST_F(Contested, BothFilesGiveTheRunBack) {
  fill(2);
  EXPECT_EQ(results_json(parse_results_json(results_json(run_))), results_json(run_));
  EXPECT_EQ(journal_header(parse_journal_header(journal_header(run_))), journal_header(run_));
  EXPECT_EQ(parse_journal_line(journal_line(run_.repetitions[3])).metrics[0].value,
            run_.repetitions[3].metrics[0].value);
}

std::string read_curve(Reading reading, const std::vector<double>& values) {
  Random random(4);
  Run run = made_up_run(1);
  run.benchmarks.push_back({"probe", "", metric::kLatency, {{"size", AxisRole::scale}}, {{}}});
  for (std::size_t step = 0; step < values.size(); ++step) {
    CaseInfo& one = add_case(run, {{"size", std::to_string(1 << step)}},
                             {metric::kLatency.of(values[step])}, random, 0);
    one.cache_resident = step < 7;
    one.facts.fits_cache = step < 3 ? "L1" : "L2";
  }
  const Summary summary = summarise(run);
  return join(
      read_chart(charts(summary.benchmarks[0], {}).at(0), reading, metric::kLatency).sentences);
}

TEST(Readings, FindWhatACurveShows) {
  EXPECT_EQ(read_curve(Reading::levels, {1, 1, 1, 2.5, 4, 4, 4, 30, 80, 90}),
            "levels found: L1 1.00 ns up to 4; L2 4.00 ns up to 64; memory 90.0 ns");
  EXPECT_EQ(read_curve(Reading::levels, {1, 1, 1, 4, 4, 7, 8, 80, 90}),
            "levels found: L1 1.00 ns up to 4; L2 4.00 ns up to 16; memory 90.0 ns");
  EXPECT_THAT(read_curve(Reading::saturation, {10, 20, 39, 40, 40}),
              HasSubstr("flattens at size=4"));
  EXPECT_THAT(read_curve(Reading::saturation, {10, 20, 40}), HasSubstr("still rises"));
  EXPECT_THAT(read_curve(Reading::within_tenth, {1, 1.05, 1.2, 1.08}), HasSubstr("under 10% is 2"));
  EXPECT_THAT(read_curve(Reading::reach, {1, 3, 20, 80, 85}), HasSubstr("reaches to size=4"));
  EXPECT_THAT(read_curve(Reading::best, {3, 2, 5}), HasSubstr("the best size is 2"));
}

}  // namespace
}  // namespace numagauge
