// Starts next-touch, and keeps up with the program's threads and children.
#include "launch/preload/next_touch/life_cycle.hpp"

#include <pthread.h>

#include <cstdlib>

#include "launch/preload/next_touch/dispatch.hpp"
#include "launch/preload/next_touch/lock.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/peer_calls.hpp"
#include "launch/preload/next_touch/phases.hpp"
#include "launch/preload/next_touch/program_memory.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/next_touch/signal_stacks.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/next_touch/survey.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

constinit long own_process = 0;  // 0 until it has started
constinit Obstacle start_obstacle;
constinit std::atomic<long> last_to_create{0};  // the process that has last created a thread

// A fork has ended any round first, and the child inherits neither interception nor ticks.
void stop_in_child() {
  give_signals_back();
  give_signal_stack_back();
  really_block();
  seemingly_blocked = 0;
  this_thread = nullptr;
}

Obstacle check_machine() {
  static constinit long probe = 0;
  if (!peek<long>(address_of(&probe)))
    return {"the kernel refuses it the call", SYS_process_vm_readv};
  if (!can_reach_armed_peers())
    return {"other MPI ranks could not read its armed memory through /proc/PID/mem"};
  return {};
}

}  // namespace

bool is_next_touch_process() { return own_process != 0 && own_process == call(SYS_getpid); }

bool has_created_threads() { return last_to_create == call(SYS_getpid); }

bool has_started() { return own_process != 0; }

Obstacle obstacle_to_start() {
  if (has_started() && !is_next_touch_process())
    return {"it was forked from a process that already had threads"};
  return start_obstacle;
}

bool has_seeming_mask() {
  static constinit thread_local long blocked_in_child = 0;
  if (this_thread == nullptr) return false;
  const long process = call(SYS_getpid);
  if (process != own_process) {
    if (blocked_in_child != process) really_block();
    blocked_in_child = process;
    return false;
  }
  if (this_thread->use == Thread::Use::watched || this_thread->is_enlisted != 0) return true;
  really_block();
  seemingly_blocked = 0;
  return false;
}

void start_next_touch() {
  if (has_started()) return;
  if (!start_obstacle) start_obstacle = check_machine();
  if (start_obstacle) return;
  own_process = call(SYS_getpid);
  pthread_atfork(nullptr, nullptr, stop_in_child);
  measure_thread_storage();
  start_following();
  take_signals(on_fault, on_system_call);
  watch_caller();
  if (this_thread == nullptr) start_obstacle = {"its system calls could not be intercepted"};
}

// Only the first thread of a burst can follow a serial fill, so the others are spared the cost of
// interception, unless they have a seeming mask to inherit.
void before_thread_creation() {
  constexpr Time kBurstGap = 1ms;
  static constinit thread_local Time last_creation{};
  if (settings().next_touch) last_to_create = call(SYS_getpid);
  const bool is_watched = has_seeming_mask();
  if (!is_watched) return;
  const Time moment = now();
  if (moment - last_creation > kBurstGap || seemingly_blocked != 0) enlist_caller();
  last_creation = moment;
  is_creating_thread = true;
}

void after_thread_creation() { is_creating_thread = false; }

void adopt_thread() {
  if (!is_next_touch_process() || final_obstacle()) return;
  watch_caller();
  // Another thread may have given up meanwhile, and have missed this one.
  if (this_thread != nullptr && final_obstacle()) unwatch(*this_thread);
}

// What a thread does after this need not be intercepted, since no round begins while the process
// has a thread that is not watched. During a round, the thread is let go at its last call instead.
void release_thread() {
  if (this_thread == nullptr) return;
  const SignalMask all = ~SignalMask{0};
  SignalMask before = 0;
  const long result = call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
  if (result != 0) return;
  {
    const SharedLock lock;
    if (!current_round().is_open) unwatch(*this_thread);
  }
  call(SYS_rt_sigprocmask, SIG_SETMASK, &before, nullptr, sizeof(before));
}

void watch_callers_signals() {
  const bool is_watched = has_seeming_mask();
  if (is_watched) enlist_caller();
}

// A lasting call must be seen even in a thread that rests, and even before the first thread.
void before_numbered_call(long number, long argument) {
  const Call made{number, {static_cast<Address>(argument)}};
  const bool concerns_signals = number == SYS_rt_sigaction || number == SYS_rt_sigprocmask ||
                                number == SYS_sigaltstack || number == SYS_execve;
  const bool is_lasting = number != SYS_futex && kind_of(made) == CallKind::lasting;
  if (is_lasting && !has_started()) start_obstacle = {"it called", number};
  if (is_lasting || concerns_signals) watch_callers_signals();
}

}  // namespace numagauge::preload
