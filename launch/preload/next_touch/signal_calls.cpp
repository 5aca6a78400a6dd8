// libc's functions for signals. A thread that rests makes its system calls unseen, so these keep up
// what signals.hpp describes: they keep our two signals to themselves, and enlist the caller for
// the rest.
#include <csignal>

#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/support/interpose.hpp"

// libc's headers no longer declare this one, and warn of the other.
extern "C" sighandler_t bsd_signal(int number, sighandler_t handler) noexcept;
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace numagauge::preload {
namespace {

using LibcAction = struct sigaction;

bool keeps_programs_action(int signal) { return is_next_touch_process() && stands_in_for(signal); }

Action from_libc(LibcAction action) {
  return {reinterpret_cast<void*>(action.sa_sigaction), static_cast<unsigned>(action.sa_flags),
          action.sa_restorer, first_word(action.sa_mask)};
}

LibcAction for_libc(const Action& action) {
  LibcAction result{};
  result.sa_sigaction = reinterpret_cast<Handler>(action.handler);
  result.sa_flags = static_cast<int>(action.flags);
  result.sa_restorer = action.restorer;
  first_word(result.sa_mask) = action.mask;
  return result;
}

// The kernel needs a restorer, should the action ever be installed: in the child of a fork.
Action swap_action(int signal, Action action) {
  const Action before = programs_action(signal);
  programs_action(signal) = with_restorer(action);
  return before;
}

int set_action(int signal, const LibcAction* action, LibcAction* old) {
  if (keeps_programs_action(signal)) {
    const Action before =
        action == nullptr ? programs_action(signal) : swap_action(signal, from_libc(*action));
    if (old != nullptr) *old = for_libc(before);
    return 0;
  }
  if (action != nullptr) watch_callers_signals();
  const int result = NUMAGAUGE_NEXT(sigaction)(signal, action, old);
  if (result == 0 && old != nullptr && is_stand_in(reinterpret_cast<void*>(old->sa_sigaction)))
    *old = for_libc(programs_action(signal));
  return result;
}

// signal() has two traditions, which differ in their flags.
constexpr unsigned long kBsdFlags = SA_RESTART;
constexpr unsigned long kSystemVFlags = SA_RESETHAND | SA_NODEFER;

sighandler_t set_handler(sighandler_t (*next)(int, sighandler_t), unsigned long flags, int signal,
                         sighandler_t handler) {
  if (handler != SIG_ERR && handler != SIG_HOLD && keeps_programs_action(signal)) {
    const Action before = swap_action(signal, {reinterpret_cast<void*>(handler), flags});
    return reinterpret_cast<sighandler_t>(before.handler);
  }
  watch_callers_signals();
  const sighandler_t before = next(signal, handler);
  if (!is_stand_in(reinterpret_cast<void*>(before))) return before;
  return reinterpret_cast<sighandler_t>(programs_action(signal).handler);
}

// Both of libc's functions return 0 for success.
int set_mask(int (*next)(int, const sigset_t*, sigset_t*), int how, const sigset_t* mask,
             sigset_t* old) {
  const bool is_seeming = has_seeming_mask();
  if (!is_seeming) return next(how, mask, old);
  const SignalMask before = seemingly_blocked;
  SignalMask after = before;
  sigset_t harmless;
  if (mask != nullptr) {
    harmless = *mask;
    after = changed_mask(before, how, first_word(harmless)) & kOurSignals;
    if (how != SIG_UNBLOCK) first_word(harmless) &= ~kOurSignals;
  }
  const int result = next(how, mask == nullptr ? nullptr : &harmless, old);
  if (result != 0) return result;
  seemingly_blocked = after;
  if (old != nullptr) first_word(*old) |= before;
  return 0;
}

}  // namespace
}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int sigaction(int signal, const LibcAction* action, LibcAction* old) noexcept {
  return set_action(signal, action, old);
}

NUMAGAUGE_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return set_handler(NUMAGAUGE_NEXT(signal), kBsdFlags, number, handler);
}

NUMAGAUGE_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler) noexcept {
  return set_handler(NUMAGAUGE_NEXT(bsd_signal), kBsdFlags, number, handler);
}

NUMAGAUGE_EXPORT sighandler_t sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(NUMAGAUGE_NEXT(sysv_signal), kSystemVFlags, number, handler);
}

// This is what `signal` means in strict ISO C.
NUMAGAUGE_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(NUMAGAUGE_NEXT(__sysv_signal), kSystemVFlags, number, handler);
}

NUMAGAUGE_EXPORT sighandler_t sigset(int number, sighandler_t handler) noexcept {
  return set_handler(NUMAGAUGE_NEXT(sigset), 0, number, handler);
}

NUMAGAUGE_EXPORT int sigprocmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return set_mask(NUMAGAUGE_NEXT(sigprocmask), how, mask, old);
}

NUMAGAUGE_EXPORT int pthread_sigmask(int how, const sigset_t* mask, sigset_t* old) noexcept {
  return set_mask(NUMAGAUGE_NEXT(pthread_sigmask), how, mask, old);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
