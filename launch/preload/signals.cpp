// A thread that faults or makes an intercepted call with SIGSEGV or SIGSYS blocked is killed, so
// these two are never really blocked, and their handlers stay ours for good: a signal may still be
// on its way when the memory is disarmed. The program sees the masks and handlers that it set.
#include <sys/uio.h>
#include <ucontext.h>

#include <cstring>

#include "launch/preload/preload.hpp"

#ifdef __x86_64__

extern "C" void numagauge_restorer();

namespace numagauge::preload {
namespace {

constexpr std::uint64_t bit_of(int signal) { return std::uint64_t{1} << (signal - 1); }
constexpr std::uint64_t kOurs = bit_of(SIGSEGV) | bit_of(SIGSYS);
constexpr unsigned long kHasRestorer = 0x04000000;

// The kernel's own form.
struct Action {
  void* handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

std::array<Action, 65> wanted;  // by the program
std::array<Handler, 65> ours;
thread_local std::uint64_t thought_blocked = 0;

long set_action(int signal, const Action* action, Action* old) {
  return call(SYS_rt_sigaction, signal, action, old, 8);
}

bool is_still_ours(int signal) {
  Action current{};
  return (signal == SIGSEGV || signal == SIGSYS) && ours[signal] != nullptr &&
         set_action(signal, nullptr, &current) == 0 &&
         current.handler == reinterpret_cast<void*>(ours[signal]);
}

bool poke(Address to, void* from, std::size_t size) {
  if (to == 0) return true;
  open_span({to, to + size}, false);
  const iovec local{from, size};
  const iovec remote{reinterpret_cast<void*>(to), size};
  return call(SYS_process_vm_writev, call(SYS_gettid), &local, 1, &remote, 1, 0) ==
         static_cast<long>(size);
}

bool emulate_action(int signal, Address action, Address old_action, long& result) {
  Action fresh{};
  if (signal < 1 || signal > 64 || (action != 0 && !peek(action, &fresh, sizeof(fresh))))
    return false;
  Action old = wanted[signal];
  if (ours[signal] == nullptr) {
    Action stripped = fresh;
    stripped.mask &= ~kOurs;
    result = set_action(signal, action == 0 ? nullptr : &stripped, &old);
    old.mask |= wanted[signal].mask & kOurs;
  }
  if (result == 0 && action != 0) wanted[signal] = fresh;
  if (result == 0 && !poke(old_action, &old, sizeof(old))) result = -14;  // EFAULT
  return true;
}

}  // namespace

std::uint64_t hold_signals() {
  const std::uint64_t others = ~kOurs;
  std::uint64_t before = 0;
  call(SYS_rt_sigprocmask, SIG_SETMASK, &others, &before, 8);
  thought_blocked |= before & kOurs;
  return before & others;
}

void take_signals(Handler on_fault, Handler on_system_call) {
  ours[SIGSEGV] = on_fault;
  ours[SIGSYS] = on_system_call;
  for (int signal = 1; signal <= 64; ++signal) {
    set_action(signal, nullptr, &wanted[signal]);
    Action action = wanted[signal];
    action.mask &= ~kOurs;
    // No other handler may run while ours holds a chunk.
    if (ours[signal] != nullptr)
      action = {reinterpret_cast<void*>(ours[signal]),
                SA_SIGINFO | SA_ONSTACK | SA_RESTART | kHasRestorer, numagauge_restorer,
                ~std::uint64_t{0}};
    if (action.mask != wanted[signal].mask || ours[signal] != nullptr)
      set_action(signal, &action, nullptr);
  }
}

bool emulate_signal_call(long number, const std::array<Address, 6>& arguments, std::uint64_t& mask,
                         long& result) {
  result = 0;
  const auto first = static_cast<int>(arguments[0]);
  if (arguments[3] != 8) return false;
  if (number == SYS_rt_sigaction) return emulate_action(first, arguments[1], arguments[2], result);
  std::uint64_t old = mask | thought_blocked;
  std::uint64_t given = 0;
  if (arguments[1] != 0 &&
      (first < SIG_BLOCK || first > SIG_SETMASK || !peek(arguments[1], &given, 8)))
    return false;
  if (!poke(arguments[2], &old, 8)) return false;
  if (arguments[1] == 0) return true;
  const std::array<std::uint64_t, 3> outcomes{old | given, old & ~given, given};
  mask = outcomes[first] & ~kOurs;
  thought_blocked = outcomes[first] & kOurs;
  return true;
}

void pass_on(int signal, siginfo_t* info, void* context) {
  const Action action = wanted[signal];
  const bool sent = info->si_code <= 0;
  const bool ignored = action.handler == reinterpret_cast<void*>(SIG_IGN);
  if (ignored && sent) return;
  if (ignored || action.handler == nullptr) {
    // A fault happens again, and now crashes as it would have. Any other signal is raised anew.
    disarm(nullptr);
    const Action fatal{};
    set_action(signal, &fatal, nullptr);
    if (sent || signal == SIGSYS || info->si_code == SI_KERNEL)
      call(SYS_tgkill, call(SYS_getpid), call(SYS_gettid), signal);
    return;
  }
  // The handler expects its own signal to be blocked, which is safe only once nothing is armed.
  disarm("its own handler took a signal");
  if ((action.flags & SA_RESETHAND) != 0) wanted[signal].handler = nullptr;
  std::uint64_t mask = 0;
  std::memcpy(&mask, &static_cast<ucontext_t*>(context)->uc_sigmask, 8);
  mask |= action.mask | ((action.flags & SA_NODEFER) != 0 ? 0 : bit_of(signal));
  call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, 8);
  reinterpret_cast<Handler>(action.handler)(signal, info, context);
}

}  // namespace numagauge::preload

// Once calls are no longer intercepted, this keeps the program's view of the two handlers.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
NUMAGAUGE_EXPORT int sigaction(int signal, const struct sigaction* action,
                               struct sigaction* old) noexcept {
  using namespace numagauge::preload;
  static int (*next)(int, const struct sigaction*, struct sigaction*) = nullptr;
  if (next == nullptr) next = reinterpret_cast<decltype(next)>(dlsym(RTLD_NEXT, "sigaction"));
  if (!is_still_ours(signal)) return next(signal, action, old);
  const Action before = wanted[signal];
  if (action != nullptr) {
    wanted[signal] = {reinterpret_cast<void*>(action->sa_sigaction),
                      static_cast<unsigned>(action->sa_flags), action->sa_restorer, 0};
    std::memcpy(&wanted[signal].mask, &action->sa_mask, 8);
  }
  if (old != nullptr) {
    *old = {};
    old->sa_sigaction = reinterpret_cast<Handler>(before.handler);
    old->sa_flags = static_cast<int>(before.flags);
    std::memcpy(&old->sa_mask, &before.mask, 8);
  }
  return 0;
}

#endif
