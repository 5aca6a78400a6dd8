#include "results/analysis/verdict.hpp"

#include "results/analysis/csv.hpp"
#include "results/analysis/verdicts.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

std::vector<Measure> takes(double seconds, double local = 1) {
  return {metric::kTime.of(seconds), metric::kLocalFraction.of(local)};
}
Verdict verdict_of(const Run& run) { return judge(summarise(run)).each.at(0); }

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
  for (CaseInfo& info : run_.benchmarks[0].cases) info.cache_resident = true;
  EXPECT_THAT(verdict_of(run_).text,
              AllOf(HasSubstr("cache-resident"), Not(HasSubstr("first-touch"))));
}

class InCache : public Contested {
 protected:
  InCache() {
    run_ = made_up_run(4);
    add_application(run_);
  }
  void add(const std::string& pages, const std::string& schedule, double seconds, double local) {
    add_placement(run_, pages, schedule, takes(seconds, local), random_).cache_resident = true;
  }
};

TEST_F(InCache, TheScheduleIsNotCreditedWithThePagesEffect) {
  add("one-bank", "static", 2, 0.25);
  add("first-touch", "static", 1, 1);
  add("clustered", "clustered-stealing", 1, 0.95);
  const Verdict verdict = verdict_of(run_);
  EXPECT_EQ(verdict.winner, "");
  EXPECT_THAT(verdict.text, HasSubstr("No schedule is measurably faster"));
  EXPECT_EQ(verdict.recommended, "first-touch");
}

TEST_F(InCache, SchedulesOnUnlikePagesAreNotCompared) {
  add("one-bank", "static", 2, 0.25);
  add("clustered", "clustered-stealing", 1, 0.95);
  EXPECT_EQ(verdict_of(run_).recommended, "");
  EXPECT_THAT(verdict_of(run_).text, HasSubstr("add --placement clustered+static"));
  add("clustered", "static", 1.5, 1);
  EXPECT_THAT(verdict_of(run_).text,
              testing::ContainsRegex("Use the clustered-stealing schedule: 1.[45].x"));
}

// The cases of Contested::fill are one-bank, first-touch and clustered.
TEST_F(Contested, AWinOverAHandicappedRivalDoesNotCount) {
  for (const Warning handicap : {Warning::disturbed, Warning::throttled, Warning::small_pages}) {
    fill(4);
    run_.benchmarks[0].cases[0].warnings = {handicap};
    const Verdict verdict = verdict_of(run_);
    EXPECT_EQ(verdict.winner, "");
    const std::string& word = kWarningNames(handicap);
    EXPECT_THAT(verdict.text,
                HasSubstr("treated differently from first-touch (" + word + "): one-bank."));
    EXPECT_THAT(verdict.text, testing::EndsWith("Warnings: " + word + " (one-bank)."));
  }
}

TEST_F(Contested, AWinInSpiteOfAHandicapCountsButNotOnOtherPages) {
  fill(4);
  std::vector<CaseInfo>& cases = run_.benchmarks[0].cases;
  cases[1].warnings = {Warning::disturbed};
  cases[2].warnings = {Warning::disturbed};
  EXPECT_EQ(verdict_of(run_).winner, "first-touch");
  cases[1].warnings = {Warning::small_pages};
  cases[2].warnings = {Warning::small_pages};
  EXPECT_EQ(verdict_of(run_).winner, "");
  cases[2].warnings.insert(Warning::throttled);
  EXPECT_EQ(verdict_of(run_).recommended, "");
  EXPECT_THAT(verdict_of(run_).text, testing::StartsWith("No two rivals can be compared fairly."));
}

TEST_F(Contested, AWarningThatAllRivalsShareIsSaidAndChangesNothing) {
  fill(4);
  for (CaseInfo& info : run_.benchmarks[0].cases) info.warnings = {Warning::small_pages};
  EXPECT_EQ(verdict_of(run_).winner, "first-touch");
  EXPECT_THAT(verdict_of(run_).text, testing::EndsWith("Warnings: small-pages."));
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
  for (CaseInfo& info : run_.benchmarks[0].cases) info.facts.part_of_machine = "4 of 64 clusters";
  EXPECT_EQ(judge(summarise(run_)).preamble, "The applications ran on 4 of 64 clusters.");
}

TEST_F(Contested, OneInvalidRepetitionVoidsTheCase) {
  fill(4);
  run_.repetitions[12].status = Status::invalid;
  run_.repetitions[12].reason = "=moved, \"twice\"";
  EXPECT_EQ(verdict_of(run_).recommended, "clustered+clustered");
  EXPECT_THAT(
      summary_csv(summarise(run_)),
      HasSubstr("first-touch,time,,,,,0,exact,false,invalid,\"'=moved, \"\"twice\"\"\",\n"));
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

}  // namespace
}  // namespace numagauge
