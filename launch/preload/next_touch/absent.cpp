// Syscall User Dispatch exists on x86-64 alone, and `exec` refuses auto-next-touch elsewhere.
#include "launch/preload/next_touch/next_touch.hpp"

namespace numagauge::preload {

void start_next_touch() {}
void report_before_exit_handlers() {}
void before_thread_creation() {}
void after_thread_creation() {}
void adopt_thread() {}
void release_thread() {}
void note_new_thread(pthread_t /*handle*/, const pthread_attr_t* /*attributes*/) {}
void watch_callers_signals() {}
void before_numbered_call(long /*number*/, long /*argument*/) {}

}  // namespace numagauge::preload
