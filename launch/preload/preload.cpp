// The library that `numagauge exec` preloads into somebody else's program. It pins the program's
// threads (pinning/) and, under auto-next-touch, moves its pages to them (next_touch/).
//
// The method. The library stands in for pthread_create, and so knows every thread. Each gets a CPU
// of its own while there are any; an OpenMP runtime chooses for its workers, from OMP_PLACES. For
// next-touch, the program's large data is "armed": made inaccessible, in chunks. A thread that
// touches a chunk faults; our handler opens the chunk, moves it to the thread's node and lets the
// thread go on. That is a "round". One begins when parallel work follows a serial fill, and sparse
// rounds that move nothing then check, ever more rarely, that the pages are still near their users.
//
// Why it is sound:
// - The kernel moves the pages, at unchanged addresses. No byte of the program's is copied or
//   written by us, so its results cannot change.
// - The kernel does not fault on armed memory, but fails with EFAULT. So during a round every
//   system call of every thread is intercepted first. A known call has its buffers opened; any
//   other ends the round. A round begins only when each thread's present call is known.
// - Memory that the kernel uses between calls is never armed: threads' stacks, their control blocks
//   and signal stacks. A process that lets devices or I/O rings reach its memory is not armed.
// - The program sees the signal handlers, signal masks and affinity masks that it would see alone.
// - Whenever one of these conditions cannot be established, nothing is armed, and the line that the
//   process prints as it ends says why.
//
// The library needs libc alone, and never allocates. Other libraries may start threads before its
// constructor has run, so all of its globals are constinit.
//
// This file follows the life of a thread.
#include "launch/preload/preload.hpp"

#include <linux/futex.h>
#include <threads.h>

#include <atomic>

#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/pinning/pinning.hpp"
#include "launch/preload/serial_limit.hpp"
#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

// What a new thread is to run: either POSIX's kind of routine or C11's.
struct Task {
  void* (*posix_routine)(void*) = nullptr;
  thrd_start_t c11_routine = nullptr;
  void* argument = nullptr;

  const void* routine() const {
    if (c11_routine != nullptr) return reinterpret_cast<const void*>(c11_routine);
    return reinterpret_cast<const void*>(posix_routine);
  }
  // thrd_join turns the pointer back into the int.
  void* run() const {
    if (c11_routine != nullptr) return reinterpret_cast<void*>(long{c11_routine(argument)});
    return posix_routine(argument);
  }
};

// What a creator hands to its new thread. It lies in our own memory, which is never armed.
struct Handover {
  std::atomic<bool> is_used{false};
  std::atomic<int> is_pinned{0};  // a futex
  Task task;
  Tenant* tenant = nullptr;
};

// This many threads can be starting at once; further creators wait.
constinit std::array<Handover, 1024> handovers{};
// Its destructor is how we learn that a thread ends, be it by return, pthread_exit or cancellation.
constinit pthread_key_t ending_key{};
constinit std::atomic<bool> has_ending_key{false};

Handover* take_free_handover() {
  for (Handover& handover : handovers) {
    if (handover.is_used) continue;
    const bool was_taken = handover.is_used.exchange(true);
    if (!was_taken) return &handover;
  }
  return nullptr;
}

Handover& prepare_handover(const Task& task) {
  Handover* handover = take_free_handover();
  while (handover == nullptr) {
    pause_for(100us);
    handover = take_free_handover();
  }
  handover->is_pinned = 0;
  handover->task = task;
  return *handover;
}

void end_thread(void* /*value*/) {
  leave_thread();
  release_thread();
}

void watch_for_callers_end() {
  if (has_ending_key) pthread_setspecific(ending_key, &ending_key);
}

// Waiting keeps the thread from touching memory on the wrong CPU, and from ending while its creator
// is still pinning it.
void* start_thread(void* pointer) {
  Handover& handover = *static_cast<Handover*>(pointer);
  adopt_thread();
  while (handover.is_pinned == 0) call(SYS_futex, &handover.is_pinned, FUTEX_WAIT_PRIVATE, 0);
  const Task task = handover.task;
  enter_thread(handover.tenant);
  handover.is_used = false;
  watch_for_callers_end();
  return task.run();
}

void prepare_for_threads() {
  static constinit std::atomic<bool> is_prepared{false};
  const KeepErrno keep_errno;
  begin_pinning();
  const bool was_prepared = is_prepared.exchange(true);
  if (was_prepared) return;
  has_ending_key = pthread_key_create(&ending_key, end_thread) == 0;
  watch_for_callers_end();
  end_serial_limit();
  if (!settings().next_touch) return;
  report_before_exit_handlers();
  start_next_touch();
}

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, const Task& task) {
  prepare_for_threads();
  Handover& handover = prepare_handover(task);
  before_thread_creation();
  const int error = NUMAGAUGE_NEXT(pthread_create)(thread, attributes, start_thread, &handover);
  after_thread_creation();
  if (error != 0) {
    handover.is_used = false;
    return error;
  }
  const KeepErrno keep_errno;
  handover.tenant = pin_new_thread(*thread, attributes, task.routine());
  note_new_thread(*thread, attributes);
  handover.is_pinned = 1;
  call(SYS_futex, &handover.is_pinned, FUTEX_WAKE_PRIVATE, 1);
  return 0;
}

[[gnu::constructor]] void start_library() {
  const KeepErrno keep_errno;
  const bool limits_serial_phase = settings().serial_limit > 0 && !has_ending_key;
  if (limits_serial_phase) begin_serial_limit();
  if (limits_serial_phase || settings().threads == 1) pin_sole_thread();
}

}  // namespace

int create_posix_thread(pthread_t* thread, const pthread_attr_t* attributes,
                        void* (*routine)(void*), void* argument) {
  return create_thread(thread, attributes, {.posix_routine = routine, .argument = argument});
}

}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                    void* (*routine)(void*), void* argument) noexcept {
  return create_posix_thread(thread, attributes, routine, argument);
}

// libc's own does not go through pthread_create, so its threads would share their creator's CPU.
NUMAGAUGE_EXPORT int thrd_create(thrd_t* thread, thrd_start_t routine, void* argument) {
  const int error = create_thread(thread, nullptr, {.c11_routine = routine, .argument = argument});
  if (error == 0) return thrd_success;
  return error == ENOMEM ? thrd_nomem : thrd_error;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
