#include "launch/preload/profile/pacing.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "launch/preload/next_touch/dispatch.hpp"
#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/phases.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/profile/blocks.hpp"
#include "launch/preload/profile/budget.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/sampling.hpp"

namespace numagauge::preload {
namespace {

// A round is left alone for this long, however much credit there is, so that its windows can end.
constexpr Time kShortestRound = 20ms;
constexpr int kGapPerAttempt = 4;
// A process without large blocks is sampled once it holds this much.
constexpr Bytes kLeastResidentSize = 8 * kMiB;

// A running thread is enlisted at its next tick, so a round waits a little longer than one. If it
// waits in vain, the next attempt comes after a pause that doubles each time.
constexpr Time kWaitForThreads = 40ms;
constexpr int kMostDoubledPauses = 6;
constexpr Time kPauseBetweenAttempts = 2ms;
// A round ends when intercepting the program's calls has run up this much debt.
constexpr Time kMostDebtForCalls = 200ms;

constinit std::atomic<Time> next_round{};
constinit std::atomic<Time> waits_until{};  // 0 unless a round waits for threads
constinit std::atomic<int> vain_attempts{0};
constinit std::atomic<long> calls_in_round{0};
constinit thread_local bool wants_new_blocks_armed = false;

void note_success() {
  ++own_ledger()->rounds;
  waits_until = Time{};
  vain_attempts = 0;
  calls_in_round = 0;
}

void note_failure(Obstacle obstacle, Time moment) {
  record_obstacle(obstacle);
  if (waits_until.load() == Time{}) waits_until = moment + kWaitForThreads;
}

void stop_waiting_if_late(Time moment) {
  Time deadline = waits_until;
  if (deadline == Time{} || moment < deadline) return;
  const bool is_ours = waits_until.compare_exchange_strong(deadline, Time{});
  if (!is_ours) return;
  ++own_ledger()->blocked_rounds;
  const int doublings = std::min(vain_attempts++, kMostDoubledPauses);
  next_round = std::max(next_round.load(), moment + kWaitForThreads * (1 << doublings));
}

bool has_data() { return !all_blocks().empty() || resident_bytes(kPage) >= kLeastResidentSize; }

// It is charged by CPU time, since waiting for a CPU is no cost of ours.
bool try_round(bool watches_uses, Time moment) {
  const BlocksLock lock(BlocksLock::Patience::only_try);
  if (!lock) return false;
  if (!has_data() || !open_ledger()) {
    next_round = moment + kShortestRound;
    return false;
  }
  const Time before = cpu_time_of(this_thread->id);
  drop_old_credit(moment);
  const Obstacle obstacle = begin_sampling(watches_uses ? faults_for_round(moment) + 1 : 0);
  spend(cpu_time_of(this_thread->id) - before);
  // With thousands of threads an attempt takes long, and all of them wait for it.
  const Time end = now();
  next_round = end + std::max(obstacle ? Time{} : kShortestRound, kGapPerAttempt * (end - moment));
  if (obstacle) {
    note_failure(obstacle, moment);
    return false;
  }
  note_success();
  return true;
}

void charge_call() {
  // The clock is read only at every so many calls.
  constexpr long kCallsPerLook = 256;
  if (!current_round().is_open && !wants_all_threads()) return;
  // A thread that yields has nothing better to do.
  if (interrupted_context->uc_mcontext.gregs[REG_RAX] == SYS_sched_yield) return;
  spend(cost_of_call());
  const long calls = ++calls_in_round;
  if (calls % kCallsPerLook != 0) return;
  const Time moment = now();
  stop_waiting_if_late(moment);
  if (debt(moment) > kMostDebtForCalls) end_round();
}

void follow_tick() {
  const Time moment = now();
  stop_waiting_if_late(moment);
  if (current_round().is_open && closed_bytes() == 0) end_round();
  if (moment < next_round.load()) return;
  // Once the threads are being enlisted, stopping for a small debt would waste that.
  if (wants_all_threads() || (debt(moment) <= Time{} && is_paid_in_cpu_time()))
    try_round(true, moment);
}

}  // namespace

void start_following() {}

void follow_program(Occasion occasion) {
  if (!is_budget_open()) return;
  // Threads that live for less than a tick get none, so starting one is an occasion too.
  if (occasion == Occasion::tick || (occasion == Occasion::wakes_a_thread && is_creating_thread)) {
    follow_tick();
  } else if (wants_new_blocks_armed) {
    wants_new_blocks_armed = !try_round(false, now());
  } else {
    charge_call();
  }
}

bool wants_all_threads() { return waits_until.load() != Time{}; }

bool wants_caller() { return false; }

void report_before_exit_handlers() {}

// A round begins only in one of our handlers, and an intercepted call leads there.
bool arm_new_blocks(bool may_wait) {
  const Time start = now();
  // Where rounds keep failing, waiting would only hold the program up.
  const Time deadline = may_wait && vain_attempts == 0 ? start + kWaitForThreads : start;
  wants_new_blocks_armed = true;
  while (true) {
    watch_callers_signals();
    getppid();
    if (!wants_new_blocks_armed || final_obstacle() || now() >= deadline) break;
    pause_for(kPauseBetweenAttempts);
    spend(kPauseBetweenAttempts);
  }
  const bool has_begun = !wants_new_blocks_armed;
  wants_new_blocks_armed = false;
  return has_begun;
}

void record_final_obstacle() {
  // The child of a fork is no obstacle to its parent, whose ledger it has.
  const Obstacle obstacle = is_budget_open() ? final_obstacle() : obstacle_to_start();
  if (!obstacle || own_ledger() == nullptr || own_ledger()->has_given_up) return;
  record_obstacle(obstacle);
  own_ledger()->has_given_up = true;
}

}  // namespace numagauge::preload
