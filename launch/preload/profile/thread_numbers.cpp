#include "launch/preload/profile/thread_numbers.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/kernel.hpp"

extern "C" __attribute__((visibility("default"))) void* __libc_stack_end;

namespace numagauge::preload {
namespace {

struct NumberedThread {
  std::atomic<pthread_t> handle{0};
  Bytes stack_size = 0;
};

// The place in this table is the number. The main thread has no entry.
constinit std::array<NumberedThread, kMostThreads> numbered{};
constinit std::atomic<std::size_t> numbers_ever_used{1};

// It gives 0 for a thread that has no entry.
std::size_t number_of(pthread_t handle) {
  for (std::size_t number = 1; number < numbers_ever_used; ++number) {
    if (numbered[number].handle == handle) return number;
  }
  return 0;
}

std::size_t take_number_for(pthread_t handle) {
  for (std::size_t number = 1; number < numbered.size(); ++number) {
    pthread_t none = 0;
    const bool is_ours = numbered[number].handle.compare_exchange_strong(none, handle);
    if (!is_ours) continue;
    std::size_t used = numbers_ever_used;
    while (used <= number) numbers_ever_used.compare_exchange_weak(used, number + 1);
    return number;
  }
  return 0;
}

Bytes stack_size_in(const pthread_attr_t* attributes) {
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  Bytes size = 0;
  pthread_attr_getstacksize(attributes != nullptr ? attributes : &defaults, &size);
  pthread_attr_destroy(&defaults);
  return size;
}

Span find_callers_stack() {
  // A larger limit does not keep other mappings so far away from the main thread's stack.
  constexpr Bytes kLargestMainStack = 1024 * kMiB;
  const std::uint16_t number = callers_number();
  if (number != 0) {
    // glibc puts a thread's control block, which is its handle, on top of its stack.
    const auto top = static_cast<Address>(pthread_self());
    return {top - numbered[number].stack_size, top};
  }
  rlimit limit{};
  call(SYS_getrlimit, RLIMIT_STACK, &limit);
  const Address top = address_of(__libc_stack_end);
  return {top - std::min<Bytes>(limit.rlim_cur, kLargestMainStack), top};
}

}  // namespace

// libc gives the handle of a detached thread that has ended to a new one, which inherits its
// number.
void number_new_thread(pthread_t handle, const pthread_attr_t* attributes) {
  std::size_t number = number_of(handle);
  if (number == 0) number = take_number_for(handle);
  numbered[number].stack_size = stack_size_in(attributes);
}

// A thread may be asked before its creator has entered it, so the answer 0 is not kept.
std::uint16_t callers_number() {
  static constinit thread_local std::uint16_t number = 0;
  if (number == 0) number = number_of(pthread_self());
  return number;
}

bool is_on_own_stack() {
  static constinit thread_local Span stack;
  if (stack.is_empty()) stack = find_callers_stack();
  return stack.contains(address_of(__builtin_frame_address(0)));
}

}  // namespace numagauge::preload

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
NUMAGAUGE_EXPORT int pthread_join(pthread_t handle, void** result) {
  using namespace numagauge::preload;
  const int error = NUMAGAUGE_NEXT(pthread_join)(handle, result);
  if (error == 0) numbered[number_of(handle)].handle = 0;
  return error;
}
