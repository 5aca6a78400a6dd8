#include "harness/application/application_trial.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "base/stop.hpp"
#include "harness/application/work_counts.hpp"
#include "harness/run/trial.hpp"
#include "results/records/metrics.hpp"

namespace numagauge {
namespace {

void run_one_pass(const Stage& stage, Passes& passes) {
  stage.scheduler.begin_pass();
  passes.pass();
}

double time_one_pass(const Stage& stage, Passes& passes) {
  check_stop();
  const Stopwatch watch;
  run_one_pass(stage, passes);
  return watch.seconds();
}

struct Settling {
  double seconds = 0;  // in passes alone
  double passes = 0;
};

// Runs passes under a gradual mover until locality is complete, or has stood still for a while.
Settling settle_pages(const Stage& stage, Passes& passes) {
  constexpr double kLongestSeconds = 30;
  // The kernel's balancer starts after a second of CPU time, and then scans more and more slowly.
  constexpr double kSecondsBeforeFirstMove = 2;
  constexpr double kStandstillSeconds = 5;
  constexpr double kSecondsBetweenCensuses = 0.5;

  Settling settling;
  const Stopwatch watch;
  double best_locality = 0;
  double last_gain_at = kSecondsBeforeFirstMove;
  while (best_locality < 1 - kTolerance &&
         watch.seconds() < std::min(kLongestSeconds, last_gain_at + kStandstillSeconds)) {
    const Stopwatch since_census;
    while (since_census.seconds() < kSecondsBetweenCensuses) {
      settling.seconds += time_one_pass(stage, passes);
      ++settling.passes;
    }
    stage.data.take_census();
    const double locality = stage.data.local_fraction(stage.scheduler.visits()).value_or(0);
    if (locality > best_locality + kTolerance) {
      best_locality = locality;
      last_gain_at = std::max(last_gain_at, watch.seconds());
    }
  }
  return settling;
}

void measure_passes(const ApplicationCase& setup, const Stage& stage, Passes& passes,
                    double setup_seconds, Trial& trial) {
  // An empty job wakes the threads that fell asleep during the census.
  stage.team.run([](int /*thread*/) {});
  const double first_pass = time_one_pass(stage, passes);
  const auto& mover = setup.placement.pages.mover;
  std::optional<Settling> settling;
  if (mover && mover->is_gradual) settling = settle_pages(stage, passes);

  WorkCounts counts(stage);
  const PassTimes steady = trial.time_passes(
      stage.team,
      {.pass = [&] { run_one_pass(stage, passes); }, .tally = [&] { counts.add_last_pass(); }});
  stage.data.check_end();

  trial.report(metric::kSetup, setup_seconds);
  trial.report(metric::kFirstPass, first_pass);
  if (settling) {
    const double excess = settling->seconds - settling->passes * steady.real_seconds;
    trial.report(metric::kSettlingCost, std::max(0.0, excess));
  }
  if (const Bytes bytes = setup.workload->bytes_per_pass; bytes != 0)
    trial.report(metric::kBandwidth, static_cast<double>(bytes) / steady.real_seconds / 1e9);
  if (const auto local = stage.data.local_fraction(stage.scheduler.visits()))
    trial.report(metric::kLocalFraction, *local);
  if (setup.pages == PageKind::huge) trial.check_huge_pages(stage.data.huge_fraction());
  counts.report(trial, static_cast<double>(steady.all_passes));
}

}  // namespace

void run_application(const ApplicationCase& setup, Trial& trial) {
  const Workload& workload = *setup.workload;
  const Machine& machine = setup.mapping.machine();
  const Demand demand = setup.demand();
  if (const auto refusal = MemoryBudget::of(machine).refusal(demand))
    throw Skipped("{}; free some memory or choose a smaller --size", *refusal);
  displace_page_cache(machine, demand, setup.pages);
  Team team(setup.mapping, setup.seats, setup.runtime);

  // The set-up is what a program would pay too, so the census in its middle does not count.
  const Stopwatch placing;
  Data data(workload.data, setup.placement.pages, setup.pages, team);
  double setup_seconds = placing.seconds();
  data.check_start();
  const Stopwatch releasing;
  data.release();
  setup_seconds += releasing.seconds();

  Scheduler scheduler(team, data.partition(), setup.grain(), setup.placement.schedule, setup.limits,
                      trial.seed());
  const Stage stage{team, data, scheduler,
                    is_cache_resident(workload.data.bytes(), machine, setup.seats)};
  const std::unique_ptr<Passes> passes = workload.start(stage);
  measure_passes(setup, stage, *passes, setup_seconds, trial);
  passes->verify(trial);
}

}  // namespace numagauge
