// What the rest of the library tells auto-next-touch. Without it, all but the first two do nothing.
// Other processors than x86-64 get absent.cpp in place of this folder's other files.
#pragma once

#include <pthread.h>

namespace numagauge::preload {

// Before the first thread is created.
void start_next_touch();
void report_before_exit_handlers();

// The creator of a thread calls the first two, and the thread itself the others.
void before_thread_creation();
void after_thread_creation();
void adopt_thread();
void release_thread();

// The creator calls this too, before the thread may run. Only the profiler has a use for it.
void note_new_thread(pthread_t handle, const pthread_attr_t* attributes);

// Before and after the caller starts another program, which must inherit its signal mask.
void watch_callers_signals();
// Before a call through syscall(), with its first argument.
void before_numbered_call(long number, long argument);

}  // namespace numagauge::preload
