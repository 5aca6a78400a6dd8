// libc's functions for a thread's affinity mask.
#include <pthread.h>
#include <sched.h>

#include "launch/preload/pinning/pinning.hpp"
#include "launch/preload/support/interpose.hpp"

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int sched_getaffinity(pid_t thread, size_t size, cpu_set_t* mask) noexcept {
  const int result = NUMAGAUGE_NEXT(sched_getaffinity)(thread, size, mask);
  if (result == 0) widen_answer({.id = thread}, mask, size);
  return result;
}

NUMAGAUGE_EXPORT int pthread_getaffinity_np(pthread_t thread, size_t size,
                                            cpu_set_t* mask) noexcept {
  const int error = NUMAGAUGE_NEXT(pthread_getaffinity_np)(thread, size, mask);
  if (error == 0) widen_answer({.handle = thread}, mask, size);
  return error;
}

NUMAGAUGE_EXPORT int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t* mask) noexcept {
  const ThreadName name{.id = thread};
  const bool is_done = take_over_request(name, mask, size, __builtin_return_address(0));
  if (is_done) return 0;
  const int result = NUMAGAUGE_NEXT(sched_setaffinity)(thread, size, mask);
  if (result == 0) note_mask(name);
  return result;
}

NUMAGAUGE_EXPORT int pthread_setaffinity_np(pthread_t thread, size_t size,
                                            const cpu_set_t* mask) noexcept {
  const ThreadName name{.handle = thread};
  const bool is_done = take_over_request(name, mask, size, __builtin_return_address(0));
  if (is_done) return 0;
  const int error = NUMAGAUGE_NEXT(pthread_setaffinity_np)(thread, size, mask);
  if (error == 0) note_mask(name);
  return error;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
