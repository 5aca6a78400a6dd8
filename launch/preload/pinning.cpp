// Each new thread takes the least used CPU of the mapping. Programs size their thread pools by the
// affinity mask and hand it on to their children, so a pinned thread is shown the whole grant, and
// gets it back for as long as it starts another program.
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {
namespace {

using Mask = std::array<unsigned char, Settings::kMostSeats / 8>;

Mask granted;
std::array<std::atomic<int>, Settings::kMostSeats> users;
thread_local int pinned_to = -1;

bool is_granted(int cpu) { return ((granted[cpu / 8] >> (cpu % 8)) & 1) != 0; }

void confine_to(int cpu) {
  Mask mask{};
  mask[cpu / 8] = 1U << (cpu % 8);
  call(SYS_sched_setaffinity, 0, mask.size(), mask.data());
}

Mask current_mask() {
  Mask mask{};
  call(SYS_sched_getaffinity, 0, mask.size(), mask.data());
  return mask;
}

bool is_only(const unsigned char* mask, std::size_t size, int cpu) {
  for (std::size_t index = 0; index < size; ++index) {
    if (mask[index] != (index == static_cast<std::size_t>(cpu / 8) ? 1U << (cpu % 8) : 0))
      return false;
  }
  return true;
}

bool is_caller(long thread) { return thread == 0 || thread == call(SYS_gettid); }

// The main thread's mask is what the process as a whole is asked about.
void widen_answer(long thread, void* mask, std::size_t size) {
  const bool of_main = thread == call(SYS_getpid) && users[0] > 0;
  const int cpu = is_caller(thread) ? pinned_to : of_main ? settings().cpus[0] : -1;
  if (cpu >= 0 && is_only(static_cast<unsigned char*>(mask), size, cpu))
    std::memcpy(mask, granted.data(), std::min(size, granted.size()));
}

// LLVM's OpenMP gives each new thread the whole grant again, which is no choice of CPUs.
bool keeps_pin(long thread, const void* mask, std::size_t size) {
  if (pinned_to < 0 || mask == nullptr || !is_caller(thread)) return false;
  Mask wanted{};
  std::memcpy(wanted.data(), mask, std::min(size, wanted.size()));
  if (wanted == granted) confine_to(pinned_to);
  return wanted == granted;
}

template <typename Start>
auto with_whole_grant(const Start& start) {
  const bool pinned = pinned_to >= 0 && !chose_own_cpus();
  if (pinned) call(SYS_sched_setaffinity, 0, granted.size(), granted.data());
  const auto result = start();
  if (pinned) confine_to(pinned_to);
  return result;
}

}  // namespace

bool chose_own_cpus() {
  const Mask mask = current_mask();
  return mask != granted && (pinned_to < 0 || !is_only(mask.data(), mask.size(), pinned_to));
}

int take_seat() {
  int best = -1;
  for (int seat = 0; seat < static_cast<int>(settings().cpu_count); ++seat) {
    if (is_granted(settings().cpus[seat]) && (best < 0 || users[seat] < users[best])) best = seat;
  }
  if (best >= 0) ++users[best];
  return best;
}

void give_seat_back(int seat) {
  if (seat >= 0) --users[seat];
}

void pin_caller(int seat) {
  if (seat >= 0) confine_to(pinned_to = settings().cpus[seat]);
}

void pin_main_thread() {
  static std::atomic<bool> done{false};
  if (done.exchange(true)) return;
  granted = current_mask();
  pin_caller(take_seat());
  pthread_atfork(nullptr, nullptr, unpin_caller);
}

void unpin_caller() {
  if (pinned_to >= 0 && !chose_own_cpus())
    call(SYS_sched_setaffinity, 0, granted.size(), granted.data());
  pinned_to = -1;
}

}  // namespace numagauge::preload

using namespace numagauge::preload;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones
NUMAGAUGE_EXPORT int sched_getaffinity(pid_t thread, size_t size, cpu_set_t* mask) noexcept {
  const int result = NUMAGAUGE_NEXT(sched_getaffinity)(thread, size, mask);
  if (result == 0) widen_answer(thread, mask, size);
  return result;
}

NUMAGAUGE_EXPORT int pthread_getaffinity_np(pthread_t thread, size_t size,
                                            cpu_set_t* mask) noexcept {
  const int result = NUMAGAUGE_NEXT(pthread_getaffinity_np)(thread, size, mask);
  if (result == 0 && pthread_equal(thread, pthread_self()) != 0) widen_answer(0, mask, size);
  return result;
}

NUMAGAUGE_EXPORT int sched_setaffinity(pid_t thread, size_t size, const cpu_set_t* mask) noexcept {
  return keeps_pin(thread, mask, size) ? 0 : NUMAGAUGE_NEXT(sched_setaffinity)(thread, size, mask);
}

// LLVM's OpenMP and libnuma go this way.
NUMAGAUGE_EXPORT long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list arguments;
  va_start(arguments, number);
  for (long& word : words) word = va_arg(arguments, long);
  va_end(arguments);
  const auto thread = static_cast<pid_t>(words[0]);
  if (number == SYS_sched_setaffinity &&
      keeps_pin(thread, reinterpret_cast<void*>(words[2]), static_cast<unsigned>(words[1])))
    return 0;
  const long result =
      NUMAGAUGE_NEXT(syscall)(number, words[0], words[1], words[2], words[3], words[4], words[5]);
  if (number == SYS_sched_getaffinity && result > 0)
    widen_answer(thread, reinterpret_cast<void*>(words[2]), result);
  return result;
}

NUMAGAUGE_EXPORT int execve(const char* path, char* const* words, char* const* variables) noexcept {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(execve)(path, words, variables); });
}
NUMAGAUGE_EXPORT int execv(const char* path, char* const* words) noexcept {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(execv)(path, words); });
}
NUMAGAUGE_EXPORT int execvp(const char* file, char* const* words) noexcept {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(execvp)(file, words); });
}
NUMAGAUGE_EXPORT int execvpe(const char* file, char* const* words,
                             char* const* variables) noexcept {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(execvpe)(file, words, variables); });
}
NUMAGAUGE_EXPORT int posix_spawn(pid_t* child, const char* path,
                                 const posix_spawn_file_actions_t* files,
                                 const posix_spawnattr_t* attributes, char* const* words,
                                 char* const* variables) {
  return with_whole_grant([&] {
    return NUMAGAUGE_NEXT(posix_spawn)(child, path, files, attributes, words, variables);
  });
}
NUMAGAUGE_EXPORT int posix_spawnp(pid_t* child, const char* file,
                                  const posix_spawn_file_actions_t* files,
                                  const posix_spawnattr_t* attributes, char* const* words,
                                  char* const* variables) {
  return with_whole_grant([&] {
    return NUMAGAUGE_NEXT(posix_spawnp)(child, file, files, attributes, words, variables);
  });
}
NUMAGAUGE_EXPORT int system(const char* command) {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(system)(command); });
}
NUMAGAUGE_EXPORT FILE* popen(const char* command, const char* mode) {
  return with_whole_grant([&] { return NUMAGAUGE_NEXT(popen)(command, mode); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
