// libc's syscall(), prctl() and clone(), through which LLVM's OpenMP, libnuma, libseccomp and
// sandboxes reach the kernel.
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdarg>

#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/pinning/pinning.hpp"
#include "launch/preload/support/interpose.hpp"

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int prctl(int option, ...) noexcept {
  std::array<unsigned long, 4> words{};
  va_list arguments;
  va_start(arguments, option);
  for (unsigned long& word : words) word = va_arg(arguments, unsigned long);
  va_end(arguments);
  if (option == PR_SET_SECCOMP) stop_pinning();
  before_numbered_call(SYS_prctl, option);
  return NUMAGAUGE_NEXT(prctl)(option, words[0], words[1], words[2], words[3]);
}

NUMAGAUGE_EXPORT int clone(int (*routine)(void*), void* stack, int flags, void* argument,
                           ...) noexcept {
  std::array<void*, 3> pointers{};
  va_list arguments;
  va_start(arguments, argument);
  for (void*& pointer : pointers) pointer = va_arg(arguments, void*);
  va_end(arguments);
  before_numbered_call(SYS_clone, flags);
  const WholeGrant whole_grant;
  return NUMAGAUGE_NEXT(clone)(routine, stack, flags, argument, pointers[0], pointers[1],
                               pointers[2]);
}

NUMAGAUGE_EXPORT long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);

  // These are the arguments of the two affinity calls.
  const ThreadName thread{.id = static_cast<pid_t>(words[0])};
  const auto size = static_cast<unsigned>(words[1]);
  void* const mask = reinterpret_cast<void*>(words[2]);
  if (number == SYS_sched_setaffinity) {
    const bool is_done = take_over_request(thread, mask, size, __builtin_return_address(0));
    if (is_done) return 0;
  }

  if (number == SYS_seccomp) stop_pinning();
  before_numbered_call(number, words[0]);
  const long result =
      NUMAGAUGE_NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if (number == SYS_sched_getaffinity && result > 0) widen_answer(thread, mask, result);
  if (number == SYS_sched_setaffinity && result == 0) note_mask(thread);
  return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
