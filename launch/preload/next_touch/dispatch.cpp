#include "launch/preload/next_touch/dispatch.hpp"

#include <linux/audit.h>
#include <linux/futex.h>

#include "launch/preload/next_touch/lock.hpp"
#include "launch/preload/next_touch/phases.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/next_touch/signal_stacks.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/support/gate.hpp"

namespace numagauge::preload {

constinit thread_local const ucontext_t* interrupted_context = nullptr;
constinit thread_local bool is_creating_thread = false;

namespace {

constexpr int kDispatchedCall = 2;  // the si_code SYS_USER_DISPATCH
constexpr long kClone3 = 435;

Call call_in(const ucontext_t& context) {
  const auto word = [&](int name) { return static_cast<Address>(context.uc_mcontext.gregs[name]); };
  return {context.uc_mcontext.gregs[REG_RAX],
          {word(REG_RDI), word(REG_RSI), word(REG_RDX), word(REG_R10), word(REG_R8), word(REG_R9)}};
}

bool starts_a_thread(const Call& made) {
  return is_creating_thread && (made.number == SYS_clone || made.number == kClone3);
}

bool wakes_a_thread(const Call& made) {
  if (made.number != SYS_futex) return starts_a_thread(made);
  return (static_cast<int>(made.arguments[1]) & FUTEX_CMD_MASK) == FUTEX_WAKE;
}

void repeat_without_interception(ucontext_t& context) {
  context.uc_mcontext.gregs[REG_RIP] -= kCallLength;
}

// The new program inherits the signal mask, so the thread must really block what it believes it
// does. If the call fails, the thread is simply one that rests.
void step_aside_for_exec(const Call& made, ucontext_t& context) {
  admit_call(made, false);
  const SharedLock lock;
  this_thread->is_enlisted = 0;
  first_word(context.uc_sigmask) |= seemingly_blocked;
  seemingly_blocked = 0;
  repeat_without_interception(context);
}

// False if the call is none of the two that must not reach the kernel as they are.
bool emulate(const Call& made, ucontext_t& context) {
  greg_t& result = context.uc_mcontext.gregs[REG_RAX];
  if (made.number == SYS_rt_sigprocmask) {
    const SharedLock lock;
    this_thread->call = {};
    result = emulate_sigprocmask(made, context);
    return true;
  }
  if (made.number == SYS_rt_sigaction) {
    const ExclusiveLock lock;
    this_thread->call = {};
    result = emulate_sigaction(made);
    return true;
  }
  return false;
}

// Where libc has blocked all signals for a moment, we must also see it unblock them. Only libc can
// block the signal that cancels a thread.
bool may_rest(const Call& made, ucontext_t& context) {
  constexpr int kCancelSignal = 32;
  const bool libc_blocks_all = (first_word(context.uc_sigmask) & mask_of(kCancelSignal)) != 0;
  return !libc_blocks_all && !is_creating_thread && !wants_all_threads() &&
         kind_of(made) != CallKind::unknown;
}

void admit(const Call& made, ucontext_t& context) {
  if (starts_a_thread(made)) {
    admit_new_thread(made);
  } else if (made.number == SYS_rt_sigreturn) {
    admit_signal_return(context.uc_mcontext.gregs[REG_RSP]);
  } else {
    admit_call(made, may_rest(made, context));
  }
  if (made.number == SYS_exit) {
    const SharedLock lock;
    retire_slot(*this_thread);
  }
}

// After the process has been stopped and continued, the kernel resumes a timed wait through
// restart_syscall. Returning from our handler would make that fail with EINTR, so a thread that was
// enlisted in its sleep makes its own call again.
void undo_restart(ucontext_t& context) {
  greg_t& number = context.uc_mcontext.gregs[REG_RAX];
  const long interrupted = this_thread->call.number;
  if (number == SYS_restart_syscall && interrupted >= 0) number = interrupted;
}

void on_intercepted_call(const siginfo_t& info, ucontext_t& context) {
  undo_restart(context);
  greg_t& position = context.uc_mcontext.gregs[REG_RIP];
  const Address stub = info.si_arch == AUDIT_ARCH_X86_64 ? stub_for(position) : 0;
  if (stub == 0) give_up({"it made a 32-bit system call, or calls from too many places"});
  if (final_obstacle()) {
    this_thread->is_enlisted = 0;
    repeat_without_interception(context);
    return;
  }
  const Call made = call_in(context);
  const bool is_done = emulate(made, context);
  if (is_done) return;
  if (made.number == SYS_execve || made.number == SYS_execveat) {
    step_aside_for_exec(made, context);
    return;
  }
  if (starts_a_thread(made)) announce_new_thread(made);
  follow_program(wakes_a_thread(made) ? Occasion::wakes_a_thread : Occasion::other_call);
  admit(made, context);
  position = static_cast<greg_t>(stub);
}

void on_tick(ucontext_t& context) {
  keep_interruption(context);
  leave_stub(context);
  if (this_thread == nullptr || this_thread->use != Thread::Use::watched) return;
  // Only the program's own handler runs with SIGSEGV really blocked, and it must stay so.
  if ((first_word(context.uc_sigmask) & mask_of(SIGSEGV)) != 0) return;
  // A round can begin only if the thread that begins it is enlisted too.
  const bool was_resting = this_thread->is_enlisted == 0;
  {
    const SharedLock lock;
    if (this_thread->use != Thread::Use::watched) return;
    enlist_at_tick();
  }
  follow_program(Occasion::tick);
  const SharedLock lock;
  const bool is_needed = current_round().is_open || wants_all_threads() || wants_caller();
  if (was_resting && !is_needed) this_thread->is_enlisted = 0;
}

// The program's handler expects its signal to be really blocked, which is safe only for a thread
// that rests. A program that lives on its faults, as some garbage collectors do, is left alone for
// good.
void on_programs_signal(int signal, siginfo_t* info, ucontext_t& context) {
  constexpr long kMostOwnFaults = 256;
  static constinit std::atomic<long> own_faults{0};
  const Obstacle reason{"it handles faults of its own"};
  const long count = ++own_faults;
  if (count > kMostOwnFaults) give_up(reason);
  end_round_and_rest(reason);
  pass_on(signal, info, context);
}

}  // namespace

void on_fault(int signal, siginfo_t* info, void* pointer) {
  auto& context = *static_cast<ucontext_t*>(pointer);
  note_signal_stack(context);
  interrupted_context = &context;
  const bool is_served = info->si_code == SEGV_ACCERR && serve_fault(address_of(info->si_addr));
  if (!is_served) on_programs_signal(signal, info, context);
}

void on_system_call(int signal, siginfo_t* info, void* pointer) {
  auto& context = *static_cast<ucontext_t*>(pointer);
  note_signal_stack(context);
  interrupted_context = &context;
  if (is_tick(*info)) {
    on_tick(context);
  } else if (info->si_code == kDispatchedCall && this_thread != nullptr) {
    on_intercepted_call(*info, context);
  } else {
    on_programs_signal(signal, info, context);
  }
}

}  // namespace numagauge::preload
