#include "launch/preload/next_touch/threads.hpp"

#include <pthread.h>

#include <ctime>

#include "launch/preload/next_touch/signal_stacks.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/support/gate.hpp"
#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {

constinit thread_local Thread* this_thread = nullptr;

namespace {

// A tick costs about 5 microseconds. A longer one would notice parallel work later.
constexpr Time kTick = 10ms;
// A new thread, and one that was found asleep, stays enlisted for this many calls.
constexpr int kFirstAllowance = 256;
// One that has rested before comes back for this many, which costs it 1% of a tick.
constexpr int kLaterAllowance = 24;

constexpr int kSetDispatch = 59;  // PR_SET_SYSCALL_USER_DISPATCH
constexpr int kDispatchOn = 1;

constinit std::array<Thread, kMostThreads> slots{};
constinit std::atomic<std::size_t> slots_ever_used{0};

bool has_exited(const Thread& thread) {
  return call(SYS_tgkill, call(SYS_getpid), thread.id, 0) != 0;
}

// A thread that is ending still uses its signal stack.
Thread* take_slot() {
  for (std::size_t index = 0; index < slots.size(); ++index) {
    Thread& slot = slots[index];
    Thread::Use use = slot.use;
    const bool is_free =
        use == Thread::Use::free || (use == Thread::Use::ending && has_exited(slot));
    if (!is_free) continue;
    const bool is_ours = slot.use.compare_exchange_strong(use, Thread::Use::starting);
    if (!is_ours) continue;
    std::size_t used = slots_ever_used;
    while (used <= index) slots_ever_used.compare_exchange_weak(used, index + 1);
    return &slot;
  }
  return nullptr;
}

void start_ticks(Thread& thread) {
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGSYS;
  event.sigev_value.sival_ptr = &slots;
  event._sigev_un._tid = static_cast<int>(thread.id);
  thread.timer = -1;
  if (call(SYS_timer_create, cpu_clock_of(thread.id), &event, &thread.timer) != 0) return;
  const timespec period{0, kTick.count()};
  const itimerspec schedule{period, period};
  call(SYS_timer_settime, thread.timer, 0, &schedule, nullptr);
}

void enlist(Thread& thread, const Call& present_call, int allowance) {
  thread.call = present_call;
  thread.calls_until_rest = allowance;
  thread.is_enlisted = 1;
}

// The file reads "running", or "-1 ..." outside a call, or gives the call's number and arguments.
Call call_of_sleeper(const Thread& thread) {
  LineReader file(thread.id, "syscall");
  std::string_view line = file.next_line();
  if (line.empty() || line.front() < '0' || line.front() > '9') return {Call::kUnclear};
  Call found{static_cast<long>(take_number(line))};
  for (Address& argument : found.arguments) argument = take_number(line, 16);
  return found;
}

bool blocks_our_signals(const Thread& thread) {
  LineReader status(thread.id, "status");
  return (status.value_of("SigBlk:", 16).value_or(kOurSignals) & kOurSignals) != 0;
}

}  // namespace

std::span<Thread> thread_slots() { return {slots.data(), slots_ever_used}; }

void watch_caller() {
  Thread* thread = take_slot();
  if (thread == nullptr) return;
  thread->id = call(SYS_gettid);
  thread->control_block = static_cast<Address>(pthread_self());
  thread->is_leader = false;
  thread->is_enlisted = 0;
  const bool is_ready =
      ensure_signal_stack(*thread) && call(SYS_prctl, kSetDispatch, kDispatchOn, gate().begin,
                                           gate().size(), &thread->is_enlisted) == 0;
  if (!is_ready) {
    thread->use = Thread::Use::ending;
    return;
  }
  pretend_to_block();
  this_thread = thread;
  enlist(*thread, {}, kFirstAllowance);
  start_ticks(*thread);
  thread->use = Thread::Use::watched;
}

void retire_slot(Thread& thread) {
  if (thread.use != Thread::Use::watched) return;
  if (thread.timer >= 0) call(SYS_timer_delete, thread.timer);
  thread.use = Thread::Use::ending;
}

void unwatch(Thread& thread) {
  thread.is_enlisted = 0;
  retire_slot(thread);
}

void enlist_caller() {
  if (this_thread->is_enlisted != 0) {
    this_thread->calls_until_rest = std::max(this_thread->calls_until_rest, kLaterAllowance);
    return;
  }
  pretend_to_block();
  enlist(*this_thread, {}, kLaterAllowance);
}

void enlist_at_tick() {
  enlist(*this_thread, {}, std::max(this_thread->calls_until_rest, kLaterAllowance));
}

// The thread's CPU time tells whether it has run while we looked at it.
bool enlist_sleeper(Thread& thread) {
  const Time before = cpu_time_of(thread.id);
  const Call found = call_of_sleeper(thread);
  thread.call = found;
  if (kind_of(found) != CallKind::known || has_own_signal_mask(found)) return false;
  if (!blocks_our_signals(thread) && cpu_time_of(thread.id) == before) {
    enlist(thread, found, kFirstAllowance);
    if (cpu_time_of(thread.id) == before) return true;
  }
  // The call is not to blame. It may even be ours, made by a handler that waits for the lock.
  thread.call = {Call::kUnclear};
  return false;
}

bool is_tick(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_value.sival_ptr == &slots;
}

}  // namespace numagauge::preload
