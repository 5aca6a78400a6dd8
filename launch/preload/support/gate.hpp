// The gate: the one range of code from which system calls are not intercepted. x86-64 only.
//
// An intercepted call is not carried out in the signal handler. The handler sends the thread on to
// a stub in the gate, which makes the very same call with the thread's own registers, stack and
// signal mask, and jumps back. So clone, sigreturn and calls that block need no emulation.
#pragma once

#include <ucontext.h>

#include "launch/preload/support/kernel.hpp"

// Returns from a signal handler without being intercepted.
extern "C" void numagauge_restorer();

namespace numagauge::preload {

// The length of the `syscall` instruction. Going back by it makes a thread repeat its call.
inline constexpr greg_t kCallLength = 2;

Span gate();
// The stub that returns to this address, or 0 if all stubs are taken.
Address stub_for(Address return_address);
// If a signal has found the thread in a stub, puts it where it would be without interception. A
// call that has yet to be made, or to be restarted, is thus intercepted anew.
void leave_stub(ucontext_t& context);

}  // namespace numagauge::preload
