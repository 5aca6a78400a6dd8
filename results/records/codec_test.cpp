#include "results/records/codec.hpp"

#include "results/testing.hpp"

namespace numagauge {
namespace {

// A probe may define a metric in its own file, which no reader has heard of.
constexpr Metric kOwnRate{"own_rate", "loads/s", Better::higher, "a rate in an unusual unit"};

numagauge::Run run_with_every_field() {
  Random random(1);
  numagauge::Run run = made_up_run(2);
  add_application(run);
  CaseInfo& info = add_placement(run, "first-touch", "static", {kOwnRate.of(5)}, random);
  info.fidelity = Fidelity::shared_banks;
  info.warnings = {Warning::partly_cached};
  info.facts = {.pages = "pages",
                .schedule = "schedule",
                .effort = 3,
                .pages_advice = "pages' advice",
                .schedule_advice = "schedule's advice",
                .advice_implies_schedule = true,
                .is_baseline = true,
                .pays_off_later = true,
                .serial_case = "serial",
                .rivals = 4,
                .distance = Distance{Distance::Span::same_socket, "HBM"},
                .fits_cache = "L2",
                .command = "command",
                .note = "note",
                .part_of_machine = "part",
                .judged = false};
  run.repetitions.back().warnings = {Warning::disturbed, Warning::small_pages};
  run.repetitions.back().stint = 2;
  return run;
}

TEST(Codec, BothFilesGiveTheRunBack) {
  const numagauge::Run run = run_with_every_field();
  numagauge::Run from_journal = parse_journal_header(journal_header(run));
  from_journal.repetitions.push_back(parse_journal_line(journal_line(run.repetitions.back())));
  for (const numagauge::Run& read : {from_journal, parse_results_json(results_json(run))}) {
    const CaseInfo& info = read.benchmarks.at(0).cases.at(0);
    EXPECT_TRUE(info.facts == run.benchmarks[0].cases[0].facts);
    EXPECT_EQ(info.fidelity, Fidelity::shared_banks);
    EXPECT_THAT(info.warnings, ElementsAre(Warning::partly_cached));
    const Repetition& last = read.repetitions.back();
    EXPECT_THAT(last.warnings, ElementsAre(Warning::disturbed, Warning::small_pages));
    EXPECT_EQ(last.stint, 2);
    EXPECT_EQ(last.metrics.at(0).better, Better::higher);
    EXPECT_EQ(journal_header(read), journal_header(run));
    EXPECT_EQ(journal_line(last), journal_line(run.repetitions.back()));
  }
}

TEST(Records, AMetricIsNamedOnlyByItsConstant) {
  static_assert(std::is_convertible_v<Metric, MetricName>);
  static_assert(!std::is_constructible_v<MetricName, const char*>);
  static_assert(!std::is_constructible_v<MetricName, std::string>);
  const MetricName family = metric::kBandwidthSocket;
  EXPECT_TRUE(family.has_member(metric::kBandwidthSocket.of(12, 1).name));
  EXPECT_FALSE(MetricName(metric::kBandwidth).has_member("bandwidth_socket_12"));
}

TEST(Records, AnAbsentAxisIsAnErrorThatNamesIt) {
  const CaseInfo info{.name = "bank=1", .axes = {{axis_name::kBank, "1"}}};
  EXPECT_EQ(info[axis_name::kBank], "1");
  EXPECT_EQ(info.find_axis(axis_name::kSize), std::nullopt);
  EXPECT_THAT(refusal_of<Error>([&] { info[axis_name::kSize]; }), HasSubstr("no axis 'size'"));
}

}  // namespace
}  // namespace numagauge
