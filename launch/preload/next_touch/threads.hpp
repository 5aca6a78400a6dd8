// The program's threads, and whether their system calls are intercepted.
//
// Interception costs some microseconds a call, so between rounds a thread that makes many calls
// "rests": it switches interception off. A timer on its CPU time, the "tick", brings it back into
// our handler, where it can be "enlisted" again. The kernel sends that signal only as the thread
// returns to user mode, so it never interrupts a call. A thread that sleeps gets no ticks, and is
// enlisted by another, from what /proc tells of the call in which it sleeps.
#pragma once

#include <atomic>
#include <csignal>
#include <span>

#include "launch/preload/next_touch/system_calls.hpp"

namespace numagauge::preload {

// glibc's is a little over 2 KiB, and holds the words that the kernel writes as a thread ends.
inline constexpr Bytes kControlBlockSize = 8 * kKiB;

// A thread changes its own record under the shared lock; others read it under the exclusive one.
struct Thread {
  enum class Use { free, starting, watched, ending };

  std::atomic<Use> use{Use::free};
  long id = 0;
  Address control_block = 0;
  Address childs_control_block = 0;  // while it is starting a thread
  std::atomic<char> is_enlisted{0};  // the kernel reads this byte at each system call
  int calls_until_rest = 0;
  Call call;  // the last one that it began; it may since have returned
  int timer = -1;
  bool is_leader = false;  // it has started threads, so the serial phases are taken to be its work
  Span signal_stack;       // the one that was in force at its last signal
  Span requested_signal_stack;  // the one in its last call of sigaltstack
  Span our_signal_stack;        // it is kept for the slot's next thread
};

// Null in a thread that is not watched.
extern constinit thread_local Thread* this_thread;
// The slots that have ever been used.
std::span<Thread> thread_slots();

// Starts the caller's interception and its ticks. If that fails, the thread stays unwatched, and
// nothing is armed while it lives. Our handlers must be installed.
void watch_caller();
// The first ends both; the second is enough for a thread that is about to exit.
void unwatch(Thread& thread);
void retire_slot(Thread& thread);

// For a watched thread in the program's own code.
void enlist_caller();
// For a watched thread in our tick's handler.
void enlist_at_tick();
// False if the thread runs, or sleeps in a call that is not known. It needs the exclusive lock.
bool enlist_sleeper(Thread& thread);

bool is_tick(const siginfo_t& info);

}  // namespace numagauge::preload
