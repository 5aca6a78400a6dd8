#include "launch/preload/next_touch/signals.hpp"

#include <atomic>
#include <cerrno>

#include "launch/preload/next_touch/program_memory.hpp"
#include "launch/preload/next_touch/signal_frame.hpp"
#include "launch/preload/support/gate.hpp"

namespace numagauge::preload {

constinit thread_local SignalMask seemingly_blocked = 0;

namespace {

constexpr int kLastSignal = 64;
constexpr unsigned long kHasRestorer = 0x04000000;  // SA_RESTORER, which libc's headers lack
constexpr SignalMask kFaultSignal = mask_of(SIGSEGV);

// Both are indexed by the signal.
constinit std::array<Action, kLastSignal + 1> programs_actions{};
constinit std::array<Handler, kLastSignal + 1> our_handlers{};

long set_action(int signal, const Action& action) {
  return call(SYS_rt_sigaction, signal, &action, nullptr, sizeof(SignalMask));
}

Action real_action(int signal) {
  Action action;
  call(SYS_rt_sigaction, signal, nullptr, &action, sizeof(SignalMask));
  return action;
}

// The masks must be in our own memory, since the stack may be an armed one.
void change_real_mask(int how, const SignalMask& mask, SignalMask* before = nullptr) {
  call(SYS_rt_sigprocmask, how, &mask, before, sizeof(SignalMask));
}

bool has_handler(const Action& action) {
  return action.handler != nullptr && action.handler != reinterpret_cast<void*>(SIG_IGN);
}

// The handler's own mask, or that of a call such as sigsuspend, may have blocked our signals.
void run_programs_handler(int signal, siginfo_t* info, void* context) {
  change_real_mask(SIG_UNBLOCK, kOurSignals);
  reinterpret_cast<Handler>(programs_actions[signal].handler)(signal, info, context);
}

void relay(int signal, siginfo_t* info, void* pointer) {
  auto& context = *static_cast<ucontext_t*>(pointer);
  leave_stub(context);
  change_real_mask(SIG_UNBLOCK, kFaultSignal);
  call_on_programs_stack(run_programs_handler, programs_actions[signal].flags, signal, info,
                         context);
}

// The program's old handler is kept when it sets none, since a relay may be about to call it.
long set_through_relay(int signal, const Action& action) {
  if (!has_handler(action)) return set_action(signal, action);
  if (!is_stand_in(action.handler)) programs_actions[signal] = action;
  Action relayed = action;
  relayed.handler = reinterpret_cast<void*>(relay);
  relayed.flags |= SA_SIGINFO | SA_ONSTACK;
  relayed.mask |= mask_of(SIGSYS);  // no tick comes while the relay is on the alternate stack
  return set_action(signal, relayed);
}

Action seeming_action(int signal) {
  const Action real = real_action(signal);
  return is_stand_in(real.handler) ? programs_actions[signal] : real;
}

void take_signal(int signal, Handler handler) {
  programs_actions[signal] = real_action(signal);
  our_handlers[signal] = handler;
  // No other handler may run while ours holds a lock.
  const Action action{.handler = reinterpret_cast<void*>(handler),
                      .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART,
                      .mask = ~SignalMask{0}};
  set_action(signal, with_restorer(action));
}

// A fault happens again on return, and now crashes as it would have. Any other signal is sent anew.
void die_of(int signal, const siginfo_t& info) {
  set_action(signal, Action{});
  const bool recurs = signal == SIGSEGV && info.si_code > 0 && info.si_code != SI_KERNEL;
  if (!recurs) call(SYS_tgkill, call(SYS_getpid), call(SYS_gettid), signal);
}

}  // namespace

SignalMask changed_mask(SignalMask before, int how, SignalMask given) {
  if (how == SIG_BLOCK) return before | given;
  if (how == SIG_UNBLOCK) return before & ~given;
  return given;
}

void pretend_to_block() {
  static constinit thread_local SignalMask before = 0;
  change_real_mask(SIG_UNBLOCK, kOurSignals, &before);
  seemingly_blocked |= before & kOurSignals;
}

void really_block() {
  if (seemingly_blocked != 0) change_real_mask(SIG_BLOCK, seemingly_blocked);
}

Action with_restorer(Action action) {
  action.flags |= kHasRestorer;
  action.restorer = numagauge_restorer;
  return action;
}

void take_signals(Handler on_fault, Handler on_system_call) {
  take_signal(SIGSEGV, on_fault);
  take_signal(SIGSYS, on_system_call);
  renew_relays();
}

bool renew_relays() {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    const Action real = real_action(signal);
    if (is_stand_in(real.handler)) continue;
    if (is_our_signal(signal)) return false;
    if (has_handler(real)) set_through_relay(signal, real);
  }
  return true;
}

void remove_relays() {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    if (real_action(signal).handler == reinterpret_cast<void*>(relay))
      set_action(signal, programs_actions[signal]);
  }
}

void give_signals_back() {
  remove_relays();
  for (const int signal : {SIGSEGV, SIGSYS}) {
    if (stands_in_for(signal)) set_action(signal, programs_actions[signal]);
  }
}

bool stands_in_for(int signal) {
  if (!is_our_signal(signal) || our_handlers[signal] == nullptr) return false;
  static constinit thread_local Action real;
  call(SYS_rt_sigaction, signal, nullptr, &real, sizeof(SignalMask));
  return is_stand_in(real.handler);
}

Action& programs_action(int signal) { return programs_actions[signal]; }

bool is_stand_in(const void* handler) {
  if (handler == nullptr) return false;
  return handler == reinterpret_cast<void*>(relay) ||
         handler == reinterpret_cast<void*>(our_handlers[SIGSEGV]) ||
         handler == reinterpret_cast<void*>(our_handlers[SIGSYS]);
}

long emulate_sigaction(const Call& made) {
  const auto signal = static_cast<int>(made.arguments[0]);
  const Address new_action = made.arguments[1];
  const Address old_action = made.arguments[2];
  if (signal < 1 || signal > kLastSignal || made.arguments[3] != sizeof(SignalMask)) return -EINVAL;
  const Action before = seeming_action(signal);
  if (new_action != 0) {
    const auto action = peek<Action>(new_action);
    if (!action) return -EFAULT;
    if (!is_our_signal(signal)) {
      const long result = set_through_relay(signal, *action);
      if (result != 0) return result;
    } else if (!is_stand_in(action->handler)) {
      programs_actions[signal] = *action;
    }
  }
  if (old_action == 0) return 0;
  return poke(old_action, before) ? 0 : -EFAULT;
}

// The thread gets the mask in the context when our handler returns.
long emulate_sigprocmask(const Call& made, ucontext_t& context) {
  const auto how = static_cast<int>(made.arguments[0]);
  const Address new_mask = made.arguments[1];
  const Address old_mask = made.arguments[2];
  if (made.arguments[3] != sizeof(SignalMask)) return -EINVAL;
  SignalMask& real = first_word(context.uc_sigmask);
  const SignalMask before = real | seemingly_blocked;
  if (new_mask != 0) {
    const auto given = peek<SignalMask>(new_mask);
    if (!given) return -EFAULT;
    if (how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
    const SignalMask after = changed_mask(before, how, *given);
    real = after & ~kOurSignals;
    seemingly_blocked = after & kOurSignals;
  }
  if (old_mask == 0) return 0;
  return poke(old_mask, before) ? 0 : -EFAULT;
}

void pass_on(int signal, siginfo_t* info, ucontext_t& context) {
  const Action action = programs_actions[signal];
  const bool was_sent = info->si_code <= 0;
  if (was_sent && action.handler == reinterpret_cast<void*>(SIG_IGN)) return;
  if (!has_handler(action)) {
    die_of(signal, *info);
    return;
  }
  if ((action.flags & SA_RESETHAND) != 0) programs_actions[signal].handler = nullptr;
  SignalMask mask = first_word(context.uc_sigmask) | action.mask;
  if ((action.flags & SA_NODEFER) == 0) mask |= mask_of(signal);
  change_real_mask(SIG_SETMASK, mask);
  leave_stub(context);
  call_on_programs_stack(reinterpret_cast<Handler>(action.handler), action.flags, signal, info,
                         context);
}

void keep_interruption(ucontext_t& context) {
  // The `syscall` instruction leaves its return address in RCX.
  greg_t* const registers = context.uc_mcontext.gregs;
  const bool is_restarting = registers[REG_RCX] == registers[REG_RIP] + kCallLength;
  if (!is_restarting) return;
  SignalMask pending = 0;
  call(SYS_rt_sigpending, &pending, sizeof(pending));
  pending &= ~first_word(context.uc_sigmask);
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    if ((pending & mask_of(signal)) == 0) continue;
    const Action action = real_action(signal);
    if (!has_handler(action)) continue;
    if ((action.flags & SA_RESTART) != 0) return;
    registers[REG_RAX] = -EINTR;
    registers[REG_RIP] += kCallLength;
    return;
  }
}

}  // namespace numagauge::preload
