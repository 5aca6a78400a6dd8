// Runs a program's signal handler on the stack where it would run without us.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace numagauge::preload {

// Our handlers all run on the alternate signal stack. This moves the signal's frame from there to
// the stack that was interrupted, and goes on in `handler` as if the kernel had called it there; it
// then does not return. If no stack was switched, it simply calls `handler`.
void call_on_interrupted_stack(void (*handler)(int, siginfo_t*, void*), int signal, siginfo_t* info,
                               ucontext_t& context);

}  // namespace numagauge::preload
