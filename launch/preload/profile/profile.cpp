// The library that `numagauge profile` preloads. It is exec's library with this folder in place of
// auto-next-touch's decisions, so all that preload.cpp says of soundness holds here too.
//
// The method. The library stands in for malloc and mmap, and so knows each large block and the call
// stack that made it (tracking.hpp). In each round it arms a few pages of some blocks
// (sampling.hpp). A thread that touches one faults, and the handler notes the thread, its node, the
// page's node and the instruction (watches.hpp). Nothing is moved. Rounds follow each other as fast
// as a budget of time allows (pacing.hpp), and one more begins when a new block is to be filled.
// All judging is left to `numagauge profile`, which reads the ledger when the program has ended.
#include <pthread.h>

#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/profile/allocators.hpp"
#include "launch/preload/profile/budget.hpp"
#include "launch/preload/profile/pacing.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/thread_numbers.hpp"
#include "launch/preload/profile/tracking.hpp"
#include "launch/preload/profile/variables.hpp"
#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

void count_fork() {
  if (own_ledger() != nullptr) ++own_ledger()->forks;
}

// A child that was forked before tracking began, as a daemon's is, can still begin its own.
void leave_parents_ledger() {
  if (!has_started()) forget_ledger();
}

// Unlike next-touch, the profiler may start before the first thread, since it must see the serial
// fill. A process without threads or large blocks is left alone.
[[gnu::constructor]] void load_profiler() {
  const KeepErrno keep_errno;
  if (!settings().next_touch) return;
  find_ledger_file();
  read_overhead();
  find_allocators();
  read_huge_page_setting();
  pthread_atfork(nullptr, count_fork, leave_parents_ledger);
  if (settings().first_process == call(SYS_getpid)) {
    // The first process always has a ledger, which shows that the library was loaded.
    const BlocksLock lock(BlocksLock::Patience::wait);
    open_ledger();
  }
  allow_tracking();
  if (has_started()) start_tracking();
  const bool has_variables = track_large_variables();
  if (has_variables && is_tracking()) arm_new_blocks(true);
}

[[gnu::destructor]] void unload_profiler() { record_final_obstacle(); }

}  // namespace

void note_new_thread(pthread_t handle, const pthread_attr_t* attributes) {
  number_new_thread(handle, attributes);
  start_tracking();
}

}  // namespace numagauge::preload
