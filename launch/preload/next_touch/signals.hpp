// The program's signals, as it believes them to be and as they are.
//
// A thread that faults or makes an intercepted call is killed if it has SIGSEGV or SIGSYS blocked.
// So these two, "our signals", only seem blocked to the program, and their handlers stay ours for
// good, since one of them may still be on its way when next-touch ends. Every other handler is
// reached through a relay, because the kernel cannot put a signal's frame on an armed stack.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>

#include "launch/preload/next_touch/system_calls.hpp"

namespace numagauge::preload {

// The kernel's signal mask, which is the first word of libc's.
using SignalMask = std::uint64_t;
constexpr SignalMask mask_of(int signal) { return SignalMask{1} << (signal - 1); }
inline constexpr SignalMask kOurSignals = mask_of(SIGSEGV) | mask_of(SIGSYS);
inline SignalMask& first_word(sigset_t& mask) { return *reinterpret_cast<SignalMask*>(&mask); }
inline bool is_our_signal(int signal) { return signal == SIGSEGV || signal == SIGSYS; }

// Those of our signals that the calling thread believes it has blocked.
extern constinit thread_local SignalMask seemingly_blocked;
// The mask after a call of sigprocmask.
SignalMask changed_mask(SignalMask before, int how, SignalMask given);
// Unblocks our signals for the caller, so that they only seem blocked; and the reverse.
void pretend_to_block();
void really_block();

using Handler = void (*)(int, siginfo_t*, void*);

// The kernel's form of struct sigaction.
struct Action {
  void* handler = nullptr;
  unsigned long flags = 0;
  void (*restorer)() = nullptr;
  SignalMask mask = 0;
};

// Completes an action as libc does before it goes to the kernel.
Action with_restorer(Action action);

// Installs our two handlers, and the relay for all of the program's.
void take_signals(Handler on_fault, Handler on_system_call);
// Puts the relay before handlers that were set behind our back. False if one of ours was replaced.
bool renew_relays();
void remove_relays();
// Only for the child of a fork, where none of our signals can be on its way.
void give_signals_back();

// Whether our handler stands in for the program's, which is then kept in programs_action.
bool stands_in_for(int signal);
Action& programs_action(int signal);
// Whether `handler` is one that we have installed.
bool is_stand_in(const void* handler);

// These carry out rt_sigaction and rt_sigprocmask for the program, and return the call's result.
// The first needs the exclusive lock, the second the shared one.
long emulate_sigaction(const Call& made);
long emulate_sigprocmask(const Call& made, ucontext_t& context);

// Gives one of our two signals, which was not meant for us, what the program has set for it.
// No round may be open, and the caller must rest.
void pass_on(int signal, siginfo_t* info, ucontext_t& context);
// Our tick restarts a call that it finds interrupted. This undoes that if the call was interrupted
// by a signal of the program's which should end it with EINTR.
void keep_interruption(ucontext_t& context);

}  // namespace numagauge::preload
