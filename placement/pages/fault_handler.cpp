#include "placement/pages/fault_handler.hpp"

#include <pthread.h>
#include <ucontext.h>

#include <atomic>
#include <cerrno>
#include <csignal>

namespace numagauge {
namespace {

std::atomic<FaultResolver> fault_resolver{nullptr};
struct sigaction previous_action{};

// Does what the kernel would have done if our handler were not there.
void call_previous_handler(int signal, siginfo_t* info, ucontext_t* context) {
  const struct sigaction action = previous_action;
  if ((action.sa_flags & SA_RESETHAND) != 0) previous_action.sa_handler = SIG_DFL;
  // Only the kernel's own 64 bits of the context's mask are filled in, and only those are used.
  sigset_t blocked = action.sa_mask;
  if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&blocked, signal);
  sigorset(&blocked, &blocked, &context->uc_sigmask);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
  }
}

void hand_fault_on(int signal, siginfo_t* info, ucontext_t* context) {
  const bool was_sent = info->si_code <= 0;
  const bool is_ignored = previous_action.sa_handler == SIG_IGN;
  if (is_ignored && was_sent) return;
  if (is_ignored || previous_action.sa_handler == SIG_DFL) {
    // The faulting instruction runs again and crashes as it would have; a sent signal is resent.
    sigaction(signal, &previous_action, nullptr);
    if (was_sent) raise(signal);
    return;
  }
  call_previous_handler(signal, info, context);
}

void on_fault(int signal, siginfo_t* info, void* raw_context) {
  auto* context = static_cast<ucontext_t*>(raw_context);
  const int saved_errno = errno;
  const auto* address = static_cast<const std::byte*>(info->si_addr);
  const bool has_signal_stack = context->uc_stack.ss_size != 0;
  const bool resolved =
      info->si_code == SEGV_ACCERR && fault_resolver.load()(address, has_signal_stack);
  errno = saved_errno;
  if (!resolved) hand_fault_on(signal, info, context);
}

bool is_present_handler() {
  struct sigaction present{};
  sigaction(SIGSEGV, nullptr, &present);
  return present.sa_sigaction == on_fault;
}

}  // namespace

void install_fault_handler(FaultResolver resolver) {
  fault_resolver = resolver;
  if (is_present_handler()) return;
  struct sigaction action{};
  action.sa_sigaction = on_fault;
  // The program's handler may be there for an overflow of the stack, and then needs its other one.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  // Another signal's handler might touch armed memory, and a fault inside this one is fatal.
  sigfillset(&action.sa_mask);
  sigaction(SIGSEGV, &action, &previous_action);
}

void remove_fault_handler() {
  if (is_present_handler()) sigaction(SIGSEGV, &previous_action, nullptr);
}

}  // namespace numagauge
