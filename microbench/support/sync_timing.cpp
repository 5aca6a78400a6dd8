#include "microbench/support/sync_timing.hpp"

#include <algorithm>

namespace numagauge::microbench {

ReleaseTimer::ReleaseTimer(Team& team, SyncDesign design)
    : team_(team), queues_(team, design), waiters_(team.size()) {}

ReleaseTimes ReleaseTimer::repeat_for(double seconds) {
  ReleaseTimes times;
  clock_ = {};
  team_.run([&](int thread) {
    if (thread == 0) {
      times = wake_others(seconds);
    } else {
      be_woken(thread);
    }
  });
  return times;
}

double ReleaseTimer::wait_until_all_wait_for(std::uint64_t round) const {
  double latest = 0;
  for (int thread = 1; thread < team_.size(); ++thread) {
    const Waiter& waiter = waiters_[thread];
    wait_until([&] {
      return waiter.waits_for_round.load(std::memory_order_acquire) == round || team_.failed();
    });
    latest = std::max(latest, waiter.woke_at);
  }
  return latest;
}

ReleaseTimes ReleaseTimer::wake_others(double seconds) {
  double waking = 0;
  double until_all_run = 0;
  wait_until_all_wait_for(1);
  for (std::uint64_t round = 1; round <= last_round_; ++round) {
    // The others learn of the last round before they are woken for it.
    if (round > 1 && clock_.seconds() > seconds) last_round_ = round;
    const double start = clock_.seconds();
    for (int thread = 1; thread < team_.size(); ++thread) queues_.wake(thread);
    // Stores are posted, so the waker has paid for them only once they have left its core. The
    // fence serves only the timing, and ThreadSanitizer refuses fences.
#ifndef __SANITIZE_THREAD__
    std::atomic_thread_fence(std::memory_order_seq_cst);
#endif
    waking += clock_.seconds() - start;
    const double last_woke_at = wait_until_all_wait_for(round + 1);
    until_all_run += last_woke_at - start;
  }
  const auto rounds = static_cast<double>(last_round_);
  return {last_round_, waking * 1e9 / rounds, until_all_run * 1e9 / rounds};
}

void ReleaseTimer::be_woken(int thread) {
  Waiter& own = waiters_[thread];
  for (std::uint64_t round = 1; !team_.failed(); ++round) {
    const bool goes_on = round <= last_round_;
    if (goes_on) queues_.enlist(thread);
    own.waits_for_round.store(round, std::memory_order_release);
    if (!goes_on) return;
    queues_.sleep(thread);
    own.woke_at = clock_.seconds();
  }
}

void ReleaseTimer::verify() const {
  for (int thread = 1; thread < team_.size(); ++thread) {
    if (queues_.wakeups(thread) == last_round_) continue;
    throw Invalid("thread {} was woken {} times in {} rounds; report a bug", thread,
                  queues_.wakeups(thread), last_round_.load());
  }
}

double time_barriers(std::uint64_t count, Team& team, Barrier& barrier) {
  double seconds = 0;
  team.run([&](int thread) {
    // The first meeting only brings the threads together.
    barrier.wait(thread);
    const Stopwatch watch;
    for (std::uint64_t round = 0; round < count; ++round) barrier.wait(thread);
    if (thread == 0) seconds = watch.seconds();
  });
  return seconds;
}

std::uint64_t barriers_that_fill(double seconds, Team& team, Barrier& barrier) {
  // A trial of this part of the time is long enough to scale up from.
  constexpr double kTrialShare = 1.0 / 8;
  std::uint64_t count = 2;
  double taken = time_barriers(count, team, barrier);
  while (taken < kTrialShare * seconds) {
    count *= 4;
    taken = time_barriers(count, team, barrier);
  }
  return std::max(count, static_cast<std::uint64_t>(static_cast<double>(count) * seconds / taken));
}

}  // namespace numagauge::microbench
