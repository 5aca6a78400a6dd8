// A thread's alternate signal stack, as the program believes it to be and as it is.
//
// Our handlers need one, since a thread may switch to a stack in armed memory, where no signal
// could be delivered. Where the program has set none, or one too small to hold our handlers on top
// of its own, ours is in force and the program's only seems to be.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <optional>

#include "launch/preload/next_touch/threads.hpp"

namespace numagauge::preload {

// For a thread that is about to be watched. False if it has no stack that will do.
bool ensure_signal_stack(Thread& caller);
// Each of our handlers calls this first.
void note_signal_stack(ucontext_t& context);
// The program's stack, if ours stands in for it in this context; it is empty if there is none.
std::optional<Span> seeming_signal_stack(const ucontext_t& context);
// Only for the child of a fork.
void give_signal_stack_back();

}  // namespace numagauge::preload
