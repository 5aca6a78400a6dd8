// What it costs to release waiting threads, and to pass a barrier, by the number of threads.
//
// Why this is sound: the threads are pinned and repeat the exchange for a whole window, so the mean
// is not that of a cold start. A release begins only when every other thread is known to wait, and
// each thread's wake-ups are counted, so a lost or doubled one makes the case invalid.
#include "microbench/support/wakeup.hpp"

#include "microbench/support/probe.hpp"
#include "microbench/support/sync_timing.hpp"

namespace numagauge::microbench::wakeup {
namespace {

constexpr double kBudgetSeconds = 10;
// Two designs of release and five of barrier.
constexpr std::size_t kCasesPerThreadCount = 7;
// For estimates: a case lasts this many windows, with the search for a barrier's count.
constexpr double kWindowsPerCase = 1.3;

enum class Scope { release, barrier };
const Axis<Scope> kScope =
    choice_axis(axis_name::kScope, "one thread wakes all others, or all meet",
                Names<Scope>{"scope", {"release", "barrier"}});
const Axis<SyncDesign> kDesign =
    choice_axis("design", "how; a release has only the first two", kSyncDesignNames);

bool can_release(SyncDesign design) {
  return design == SyncDesign::locked || design == SyncDesign::client_server;
}

void measure_release(Trial& trial, const Seating& seats, SyncDesign design, double window) {
  std::optional<ReleaseTimer> timer;
  ReleaseTimes times;
  trial.measure({
      .threads = seats,
      .warm_up = [&](Team& team) { timer.emplace(team, design); },
      .body =
          [&](Team&) {
            times = timer->repeat_for(trial.window(window));
            trial.set_passes(static_cast<double>(times.rounds));
          },
      .verify = [&](Team&) { timer->verify(); },
  });
  trial.report(metric::kLatency, times.until_all_run_ns);
  trial.report(metric::kWakerCost, times.waking_ns);
}

void measure_barrier(Trial& trial, const Seating& seats, SyncDesign design, double window) {
  std::unique_ptr<Barrier> barrier;
  std::uint64_t count = 0;
  double seconds = 0;
  trial.measure({
      .threads = seats,
      .runtime = design == SyncDesign::openmp ? Runtime::openmp : Runtime::pthreads,
      .warm_up =
          [&](Team& team) {
            barrier = Barrier::make(team, design);
            count = barriers_that_fill(trial.window(window), team, *barrier);
            trial.set_passes(static_cast<double>(count));
          },
      .body = [&](Team& team) { seconds = time_barriers(count, team, *barrier); },
  });
  trial.report(metric::kLatency, seconds * 1e9 / static_cast<double>(count));
}

void add_case(Probe& probe, const Point& point, double window) {
  const Seating seats = probe.mapping.seat(point[kThreads]);
  Case& added = probe.add(point, seats, {}, kWindowsPerCase * window);
  if (seats.size() < 2) added.skip_if("it needs a second thread; give --threads 2 or more");
  const auto measure = point[kScope] == Scope::release ? measure_release : measure_barrier;
  added.run = [=](Trial& trial) { measure(trial, seats, point[kDesign], window); };
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  std::vector<int> usual_counts = sweep_up_to(std::max(2, request.mapping.layout().cores()));
  std::erase(usual_counts, 1);
  const std::vector<int> counts = thread_counts(request, usual_counts);
  const std::vector<SyncDesign> designs = request.values(kDesign, every(kSyncDesignNames));
  const double window = probe.window(kCasesPerThreadCount * counts.size(), kBudgetSeconds);

  for (const Scope scope : request.values(kScope, {Scope::release, Scope::barrier})) {
    plan.section({.title = scope == Scope::release ? "releasing waiting threads" : "one barrier",
                  .also = {metric::kWakerCost},
                  .x = kThreads.name,
                  .series = kDesign.name});
    const Sweep sweep =
        Sweep(Point().with(kScope, scope)).over(kThreads, counts).over(kDesign, designs);
    for (const Point& point : sweep) {
      if (scope == Scope::barrier || can_release(point[kDesign])) add_case(probe, point, window);
    }
  }
  if (plan.cases.empty()) {
    throw InputError(
        "a release has only the designs locked and client-server; choose one, or --scope barrier");
  }
}

const Registration kRegistration(
    {.name = "wakeup",
     .summary =
         "the cost of releasing waiting threads, and of barriers, by design and thread count",
     .metric = metric::kLatency,
     .order = 120,
     .flags = {&kScope, &kDesign, &kThreads},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::wakeup
