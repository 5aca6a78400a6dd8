// What it costs to release waiting threads, and to pass a barrier, by the number of threads.
#include "microbench/support/wakeup.hpp"

#include "microbench/support/probe.hpp"

namespace numagauge::microbench::wakeup {
namespace {

enum class Scope { release, barrier };
const Axis<Scope> kScope = choice_axis("scope", "one thread wakes all others, or all meet",
                                       Names<Scope>{"scope", {"release", "barrier"}});
const Axis<SyncDesign> kDesign =
    choice_axis("design", "how; a release has only the first two", kSyncDesignNames);

void run_release(Trial& trial, Team& team, SyncDesign design, double window) {
  RunQueues queues(team, design);
  struct alignas(kLineGap) Waiter {
    std::atomic<std::uint64_t> enlisted{0};
    double woke_at = 0;
  };
  std::vector<Waiter> waiters(team.size());
  alignas(kLineGap) std::atomic<std::uint64_t> last_round{0};
  double notifying = 0;
  double until_all_run = 0;
  const Stopwatch clock;
  const auto await_round = [&](std::uint64_t round) {
    double latest = 0;
    for (int thread = 1; thread < team.size(); ++thread) {
      wait_until([&] {
        return waiters[thread].enlisted.load(std::memory_order_acquire) == round || team.failed();
      });
      latest = std::max(latest, waiters[thread].woke_at);
    }
    return latest;
  };
  const auto wake_all = [&] {
    await_round(1);
    for (std::uint64_t round = 1; last_round == 0; ++round) {
      if (clock.seconds() > trial.window(window) && round > 1) last_round = round;
      const double start = clock.seconds();
      for (int thread = 1; thread < team.size(); ++thread) queues.wake(thread);
      // Stores are posted; the cost is theirs only once they have left the core.
      std::atomic_thread_fence(std::memory_order_seq_cst);
      notifying += clock.seconds() - start;
      until_all_run += await_round(round + 1) - start;
    }
  };
  const auto be_woken = [&](int thread) {
    for (std::uint64_t round = 1; !team.failed(); ++round) {
      const bool more = last_round == 0 || round <= last_round;
      if (more) queues.enlist(thread);
      waiters[thread].enlisted.store(round, std::memory_order_release);
      if (!more) return;
      queues.sleep(thread);
      waiters[thread].woke_at = clock.seconds();
    }
  };
  trial.timed(team, [&] {
    team.run([&](int thread) { thread == 0 ? wake_all() : be_woken(thread); });
    return static_cast<double>(last_round);
  });
  for (int thread = 1; thread < team.size(); ++thread) {
    if (queues.wakeups(thread) != last_round)
      throw Invalid("thread {} was woken {} times in {} rounds; report a bug", thread,
                    queues.wakeups(thread), last_round.load());
  }
  trial.report(metric::kLatency, until_all_run * 1e9 / static_cast<double>(last_round));
  trial.report(metric::kWakerCost, notifying * 1e9 / static_cast<double>(last_round));
}

void run_barrier(Trial& trial, Team& team, SyncDesign design, double window) {
  const auto barrier = Barrier::make(team, design);
  double seconds = 0;
  const auto meet = [&](std::uint64_t count) {
    team.run([&](int thread) {
      barrier->wait(thread);
      const Stopwatch watch;
      for (std::uint64_t round = 0; round < count; ++round) barrier->wait(thread);
      if (thread == 0) seconds = watch.seconds();
    });
    return seconds;
  };
  // The threads must agree on the count beforehand, so short trials find one that fills the window.
  std::uint64_t count = 2;
  while (meet(count) < window / 8) count *= 4;
  count = std::max(count, static_cast<std::uint64_t>(static_cast<double>(count) *
                                                     trial.window(window) / seconds));
  trial.timed(team, [&] {
    meet(count);
    return static_cast<double>(count);
  });
  trial.report(metric::kLatency, seconds * 1e9 / static_cast<double>(count));
}

void plan_wakeup(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Mapping& mapping = request.mapping;
  std::vector<int> counts = sweep_up_to(std::max(2, mapping.layout().cores()));
  std::erase(counts, 1);
  counts = thread_counts(request, counts);
  const std::vector<SyncDesign> designs = request.values(kDesign, every(kSyncDesignNames));
  for (const Scope scope : request.values(kScope, {Scope::release, Scope::barrier})) {
    const bool release = scope == Scope::release;
    plan.section({.title = release ? "releasing waiting threads" : "one barrier",
                  .also = {metric::kWakerCost},
                  .x = "threads",
                  .series = "design"});
    for (const Point& point :
         Sweep(Point().with(kScope, scope)).over(kThreads, counts).over(kDesign, designs)) {
      const SyncDesign design = point[kDesign];
      if (release && design > SyncDesign::client_server) continue;
      const Seating seats = mapping.seat(point[kThreads]);
      const double window = probe.window(7 * counts.size(), 10);
      Case& one = probe.add(point, seats, {}, 1.3 * window);
      if (seats.size() < 2) one.skip_if("it needs a second thread; give --threads 2 or more");
      one.run = [&mapping, seats, design, release, window](Trial& trial) {
        Team team(mapping, seats,
                  design == SyncDesign::openmp ? Runtime::openmp : Runtime::pthreads);
        (release ? run_release : run_barrier)(trial, team, design, window);
      };
    }
  }
  if (plan.cases.empty())
    throw InputError(
        "a release has only the designs locked and client-server; choose one, or --scope barrier");
}

const Registration kRegistration(
    {.name = "wakeup",
     .summary =
         "the cost of releasing waiting threads, and of barriers, by design and thread count",
     .metric = metric::kLatency,
     .order = 120,
     .flags = {&kScope, &kDesign, &kThreads},
     .plan = plan_wakeup});

}  // namespace
}  // namespace numagauge::microbench::wakeup
