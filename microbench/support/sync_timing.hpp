// The timed loops of the probe `wakeup`.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "base/clock.hpp"
#include "microbench/support/wakeup.hpp"

namespace numagauge::microbench {

// Means over the rounds.
struct ReleaseTimes {
  std::uint64_t rounds = 0;
  double waking_ns = 0;         // spent by the first thread on waking the others
  double until_all_run_ns = 0;  // from its first wake-up until the last thread runs
};

// Round after round, the team's first thread wakes all others. The team must outlive it.
class ReleaseTimer {
 public:
  ReleaseTimer(Team& team, SyncDesign design);

  // Call it once.
  ReleaseTimes repeat_for(double seconds);
  // Throws Invalid unless every other thread was woken exactly once in each round.
  void verify() const;

 private:
  struct alignas(kLineGap) Waiter {
    std::atomic<std::uint64_t> waits_for_round{0};
    double woke_at = 0;
  };

  ReleaseTimes wake_others(double seconds);
  void be_woken(int thread);
  // Returns when the last of them woke from the round before.
  double wait_until_all_wait_for(std::uint64_t round) const;

  alignas(kLineGap) std::atomic<std::uint64_t> last_round_{UINT64_MAX};
  Team& team_;
  RunQueues queues_;
  std::vector<Waiter> waiters_;
  Stopwatch clock_;
};

// The seconds that the team takes to pass the barrier so many times.
double time_barriers(std::uint64_t count, Team& team, Barrier& barrier);
// The threads must agree on their count beforehand, so short trials find one that lasts this long.
std::uint64_t barriers_that_fill(double seconds, Team& team, Barrier& barrier);

}  // namespace numagauge::microbench
