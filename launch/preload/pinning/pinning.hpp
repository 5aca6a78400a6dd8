// Pins a program's threads without its noticing. Programs size their thread pools by the affinity
// mask and hand it on to their children, so a thread that we have pinned is shown the whole grant.
// A thread that the program pins itself is left alone, and is shown the truth.
#pragma once

#include <pthread.h>

#include <optional>

#include "launch/preload/pinning/seats.hpp"

namespace numagauge::preload {

// As the library is loaded: pins the main thread if it is going to be the only one.
void pin_sole_thread();
// Before a thread is created. The first call pins the caller.
void begin_pinning();
// Lets every thread float for good: a filter of the program's might punish our affinity calls.
void stop_pinning();
// After a thread has been created, and before it may run. The result, which may be null, is for
// enter_thread.
Tenant* pin_new_thread(pthread_t handle, const pthread_attr_t* attributes, const void* routine);
// The thread calls these itself, as it starts and as it ends.
void enter_thread(Tenant* tenant);
void leave_thread();

// The affinity calls name a thread in either way.
struct ThreadName {
  std::optional<pthread_t> handle;
  long id = 0;  // 0 is the caller
};

// Corrects the mask that the kernel has reported for a thread.
void widen_answer(ThreadName name, void* mask, Bytes size);
// Whether a request to set a mask, which comes from `caller`, has been dealt with. If it has not,
// it goes to the kernel, and note_mask follows a success.
bool take_over_request(ThreadName name, const void* mask, Bytes size, const void* caller);
void note_mask(ThreadName name);

// While one lives, the calling thread has the whole grant, for another program to inherit.
class WholeGrant {
 public:
  WholeGrant();
  WholeGrant(const WholeGrant&) = delete;
  WholeGrant& operator=(const WholeGrant&) = delete;
  ~WholeGrant();

 private:
  bool is_widened_ = false;
};

}  // namespace numagauge::preload
