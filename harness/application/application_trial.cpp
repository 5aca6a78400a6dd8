#include "harness/application/application_trial.hpp"

#include <cmath>

#include "base/stop.hpp"

namespace numagauge {
namespace {

std::size_t grain_of(const ApplicationCase& one) {
  if (one.work == WorkKind::discovered) return 1;
  return std::max(one.workload->least_grain, usual_grain(one.workload->data.partition));
}

struct Stretch {
  double seconds = 0;
  double passes = 0;
};

class PassTimer {
 public:
  PassTimer(const Stage& stage, Passes& passes) : stage_(stage), passes_(passes) {}

  double once() {
    check_stop();
    stage_.scheduler.begin_pass();
    const Stopwatch watch;
    passes_.pass();
    return watch.seconds();
  }

  // The balancer starts after a second of CPU time, and scans more and more slowly. Locality has
  // settled when it is complete, or has stood still for several seconds after the scans began.
  Stretch settle() {
    constexpr double kLongest = 30;
    constexpr double kStandstill = 5;
    Stretch spent;
    double last_gain_at = 2;
    double best = 0;
    for (const Stopwatch watch;
         watch.seconds() < std::min(kLongest, last_gain_at + kStandstill) && best < 0.99;) {
      for (const Stopwatch step; step.seconds() < 0.5; ++spent.passes) spent.seconds += once();
      stage_.data.take_census();
      const double local = stage_.data.local_fraction(stage_.scheduler.visits()).value_or(0);
      if (local > best + 0.01)
        std::tie(best, last_gain_at) = std::pair(local, std::max(last_gain_at, watch.seconds()));
    }
    return spent;
  }

 private:
  const Stage& stage_;
  Passes& passes_;
};

// Sums over the steady passes, reported as means for one pass.
class WorkCounts {
 public:
  explicit WorkCounts(const Stage& stage)
      : stage_(stage),
        raids_before_(stage.scheduler.raids()),
        items_(stage.team.mapping().clusters()) {}

  void add_pass() {
    const std::vector<std::uint64_t> items = stage_.scheduler.items_by_cluster();
    for (std::size_t cluster = 0; cluster < items.size(); ++cluster)
      items_[cluster] += static_cast<double>(items[cluster]);
    imbalance_ += imbalance(items, stage_.team.seats());
    ++tallies_;
  }

  void report(Trial& trial, double passes, const Schedule& schedule) const {
    const Raids raids = stage_.scheduler.raids();
    trial.report(metric::kImbalance, imbalance_ / tallies_);
    trial.report(metric::kSteals, static_cast<double>(raids.count - raids_before_.count) / passes);
    const std::vector<Part>& parts = stage_.data.partition().parts;
    for (const Part& part : parts)
      trial.report(metric::kItemsCluster, part.cluster, items_[part.cluster] / tallies_);
    if (!schedule.steals) return;
    for (const Part& part : parts) {
      const std::uint64_t stolen =
          raids.stolen_from[part.cluster] - raids_before_.stolen_from[part.cluster];
      trial.report(metric::kStolenFromCluster, part.cluster, static_cast<double>(stolen) / passes);
    }
  }

 private:
  const Stage& stage_;
  Raids raids_before_;
  std::vector<double> items_;
  double imbalance_ = 0;
  double tallies_ = 0;
};

}  // namespace

void Passes::for_own_units(const std::function<void(std::size_t unit, int cluster)>& check) const {
  stage_.team.run([&](int thread) {
    const Units slice = stage_.data.partition().slices[thread];
    for (std::size_t unit = slice.begin; unit < slice.end; ++unit)
      check(unit, stage_.team.seats()[thread].cluster);
  });
}

void run_application(const ApplicationCase& one, Trial& trial) {
  const Workload& workload = *one.workload;
  const Machine& machine = one.mapping.machine();
  if (const auto refusal = MemoryBudget::of(machine).refusal(one.demand()))
    throw Skipped("{}; free some memory or choose a smaller --size", *refusal);
  Team team(one.mapping, one.seats, one.runtime);

  const Stopwatch placing;
  Data data(workload.data, one.placement.pages, one.pages, team);
  double setup = placing.seconds();
  data.check_start();
  const Stopwatch arming;
  data.release();
  setup += arming.seconds();

  Scheduler scheduler(team, data.partition(), grain_of(one), one.placement.schedule, one.limits,
                      trial.seed());
  const Stage stage{team, data, scheduler,
                    is_cache_resident(workload.data.bytes(), machine, one.seats)};
  const std::unique_ptr<Passes> passes = workload.start(stage);
  PassTimer timer(stage, *passes);
  // Wakes the threads that fell asleep during the census.
  team.run([](int /*thread*/) {});
  const double first_pass = timer.once();
  const bool balanced = one.placement.pages.mover && one.placement.pages.mover->is_gradual;
  const Stretch settling = balanced ? timer.settle() : Stretch{};

  WorkCounts counts(stage);
  const auto pass = [&] {
    scheduler.begin_pass();
    passes->pass();
  };
  const PassTimes steady =
      trial.time_passes(team, {.pass = pass, .tally = [&] { counts.add_pass(); }});
  data.check_end();

  const double time = steady.real_seconds;
  trial.report(metric::kSetup, setup);
  trial.report(metric::kFirstPass, first_pass);
  if (balanced)
    trial.report(metric::kSettlingCost, std::max(0.0, settling.seconds - settling.passes * time));
  if (workload.bytes_per_pass != 0)
    trial.report(metric::kBandwidth, static_cast<double>(workload.bytes_per_pass) / time / 1e9);
  if (const auto local = data.local_fraction(scheduler.visits()))
    trial.report(metric::kLocalFraction, *local);
  counts.report(trial, static_cast<double>(steady.all_passes), one.placement.schedule);
  passes->verify(trial);
}

}  // namespace numagauge
