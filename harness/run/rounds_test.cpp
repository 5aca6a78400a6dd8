#include "harness/run/rounds.hpp"

#include <csignal>

#include "base/cgroup.hpp"
#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/run/trial.hpp"
#include "results/analysis/summary.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

const Axis<int> kRival = integer_axis("rival", "", 0, 9);

// Runs made-up benchmarks, and looks at their journal. A busy host may add retakes, which the
// journal does not show.
class RunRounds : public testing::Test {
 protected:
  using Body = std::function<void(Trial&, int rival)>;

  void add_benchmark(const std::string& name, int rivals, const Body& body = nullptr) {
    Plan& plan = plans_.emplace_back(Plan{{name, "", metric::kTime}, {}});
    for (int rival = 0; rival < rivals; ++rival) {
      Case& added = plan.add(Point().with(kRival, rival), mapping_, mapping_.seat(1), kKiB);
      added.run = [body, rival](Trial& trial) {
        if (body) body(trial, rival);
        trial.report(metric::kTime, 1);
      };
    }
  }

  std::vector<Repetition> journal_of(const Rounds& rounds, const std::string& folder = "run") {
    numagauge::Run run;
    run.context.mapping.banks.emplace_back();
    run.context.mapping.clusters.push_back({.distances = {10}});
    for (const Plan& plan : plans_) run.benchmarks.push_back(record_of(plan));
    RunWriter writer(scratch_ / folder, true);
    writer.begin(run, "");
    try {
      run_rounds(plans_, rounds, writer);
    } catch (const Stopped&) {  // NOLINT(bugprone-empty-catch): the journal shows how far it came
    }
    return writer.run().repetitions;
  }

  static std::vector<std::string> order_of(const std::vector<Repetition>& journal) {
    std::vector<std::string> order;
    for (const Repetition& repetition : journal)
      order.push_back(
          fmt::format("{} {} {}", repetition.benchmark, repetition.name, repetition.round));
    return order;
  }

  Mapping mapping_ = on_host("auto");
  ScratchFolder scratch_;
  std::vector<Plan> plans_;
};

TEST_F(RunRounds, EachRoundHasEveryRivalOnceInAnOrderThatTheSeedDecides) {
  add_benchmark("a", 5);
  const std::vector<Repetition> journal = journal_of({.repetitions = 4, .seed = 1});
  ASSERT_EQ(journal.size(), 20);
  std::set<std::pair<int, std::string>> seen;
  for (std::size_t index = 0; index < journal.size(); ++index) {
    EXPECT_EQ(journal[index].round, index / 5);
    seen.emplace(journal[index].round, journal[index].name);
  }
  EXPECT_EQ(seen.size(), 20);
  EXPECT_EQ(order_of(journal_of({.repetitions = 4, .seed = 1}, "same")), order_of(journal));
  EXPECT_NE(order_of(journal_of({.repetitions = 4, .seed = 2}, "other")), order_of(journal));
}

TEST_F(RunRounds, StintsGoThroughAllBenchmarksOnFreshFixtures) {
  int fixtures_made = 0;
  const auto use_fixture = [&](Trial& trial, int /*rival*/) {
    trial.keep<int>("fixture", [&] { return std::make_shared<int>(++fixtures_made); });
  };
  add_benchmark("a", 1, use_fixture);
  add_benchmark("b", 1);
  std::string order;
  for (const Repetition& repetition : journal_of({.repetitions = 9}))
    order += fmt::format("{}{} ", repetition.benchmark, repetition.stint);
  EXPECT_EQ(order, "a0 a0 a0 b0 b0 b0 a1 a1 a1 b1 b1 b1 a2 a2 a2 b2 b2 b2 ");
  EXPECT_EQ(fixtures_made, 3);
}

TEST_F(RunRounds, ACaseEndsWithItsFirstFaultAlsoInLaterStints) {
  add_benchmark("a", 2, [](Trial& /*trial*/, int rival) {
    if (rival == 1) throw Invalid("astray");
  });
  std::map<std::string, std::vector<Status>> statuses;
  for (const Repetition& repetition : journal_of({.repetitions = 9}))
    statuses[repetition.name].push_back(repetition.status);
  EXPECT_EQ(statuses["rival=0"], std::vector(9, Status::ok));
  EXPECT_THAT(statuses["rival=1"], ElementsAre(Status::invalid));
}

TEST_F(RunRounds, APassingSkipCostsOneRepetitionAndALastingOneEndsTheCase) {
  add_benchmark("a", 2, [&](Trial& trial, int rival) {
    if (rival == 1) throw Skipped("never here");
    // The seed tells the round, also in a retake.
    if (trial.seed() == mix(1) + 4) throw Skipped("no memory just now");
  });
  const std::vector<Repetition> journal = journal_of({.repetitions = 9, .seed = 1});
  EXPECT_EQ(journal.size(), 9 + 1);
  const BenchmarkSummary summary = summarise(record_of(plans_.front()), journal);
  EXPECT_EQ(summary.cases[0].status, Status::ok);
  EXPECT_EQ(summary.cases[0].reason, "it lacks 1 repetition: no memory just now");
  ASSERT_NE(summary.cases[0].find(metric::kTime), nullptr);
  EXPECT_EQ(summary.cases[0].find(metric::kTime)->samples.size(), 8);
  EXPECT_EQ(summary.cases[1].status, Status::skipped);
}

TEST_F(RunRounds, AResumedRunEndsAsIfItHadNeverStopped) {
  int runs_until_stop = 11;
  add_benchmark("a", 3, [&](Trial& /*trial*/, int /*rival*/) {
    --runs_until_stop;
    if (runs_until_stop == 0) throw Stopped{};
  });
  EXPECT_LE(journal_of({.repetitions = 9}).size(), 10);
  EXPECT_EQ(order_of(journal_of({.repetitions = 9})),
            order_of(journal_of({.repetitions = 9}, "whole")));
}

TEST_F(RunRounds, AStoppedSampleIsTakenAgain) {
  int attempts = 0;
  add_benchmark("a", 1, [&](Trial& trial, int /*rival*/) {
    ++attempts;
    if (attempts == 1) std::raise(SIGCONT);
    trial.report(metric::kSteals, attempts);
  });
  const std::vector<Repetition> journal = journal_of({.repetitions = 1});
  ASSERT_EQ(journal.size(), 1);
  EXPECT_GE(journal.front().metrics.front().value, 2);
}

TEST_F(RunRounds, ALastingDisturbanceKeepsItsWarningAndEndsTheRetakes) {
  int attempts = 0;
  add_benchmark("a", 1, [&](Trial& trial, int /*rival*/) {
    ++attempts;
    trial.warn(Warning::disturbed);
  });
  for (const Repetition& repetition : journal_of({.repetitions = 5}))
    EXPECT_TRUE(repetition.warnings.contains(Warning::disturbed));
  // Under a CPU quota, a throttled sample is not taken again.
  if (!cpu_quota()) {
    EXPECT_EQ(attempts, 3 + 3 + 1 + 1 + 1);
  }
}

}  // namespace
}  // namespace numagauge
