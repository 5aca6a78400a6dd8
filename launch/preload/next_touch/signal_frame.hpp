// Runs a program's signal handler on the stack where it would run without us.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace numagauge::preload {

// Our handlers all run on the alternate signal stack. This moves the signal's frame from there to
// where the kernel would have put it for an action with these flags, and goes on in `handler`; it
// then does not return. If the frame is in its place already, it simply calls `handler`.
void call_on_programs_stack(void (*handler)(int, siginfo_t*, void*), unsigned long flags,
                            int signal, siginfo_t* info, ucontext_t& context);

}  // namespace numagauge::preload
