// Our two signal handlers, which see every fault, every intercepted call and every tick.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace numagauge::preload {

void on_fault(int signal, siginfo_t* info, void* pointer);
void on_system_call(int signal, siginfo_t* info, void* pointer);

// Within those two, the state in which they found the thread.
extern constinit thread_local const ucontext_t* interrupted_context;

// True while the thread is in pthread_create, whose clone is the only one that is understood.
extern constinit thread_local bool is_creating_thread;

}  // namespace numagauge::preload
