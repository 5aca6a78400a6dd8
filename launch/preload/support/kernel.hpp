// System calls without libc. Everything here is safe in a signal handler and leaves errno alone.
#pragma once

#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <type_traits>

// Defined in gate.cpp.
extern "C" long numagauge_call(long number, long a, long b, long c, long d, long e, long f);

namespace numagauge::preload {

using namespace std::chrono_literals;

using Address = std::uintptr_t;
using Bytes = std::size_t;
using Time = std::chrono::nanoseconds;

inline constexpr Bytes kKiB = 1024;
inline constexpr Bytes kMiB = 1024 * kKiB;

// The most that Linux can be configured for.
inline constexpr int kMostCpus = 8192;
inline constexpr int kMostNodes = 1024;
// A process with more threads runs unharmed, but the rest are not pinned, and nothing is armed.
inline constexpr std::size_t kMostThreads = 8192;

template <typename Pointee>
Address address_of(Pointee* pointer) {
  return reinterpret_cast<Address>(pointer);
}

struct Span {
  Address begin = 0;
  Address end = 0;

  // A null pointer gives an empty span, and an absurd size reaches to the end of memory.
  static Span at(Address start, Bytes size) {
    if (start == 0) return {};
    const bool wraps = start + size < start;
    return {start, wraps ? UINTPTR_MAX : start + size};
  }
  Bytes size() const { return end - begin; }
  bool is_empty() const { return end <= begin; }
  bool contains(Address address) const { return begin <= address && address < end; }
  bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
};

template <typename Argument>
long to_register(Argument argument) {
  if constexpr (std::is_pointer_v<Argument> || std::is_null_pointer_v<Argument>) {
    return reinterpret_cast<long>(argument);
  } else {
    return static_cast<long>(argument);
  }
}

// A system call that is never intercepted. It returns a failure as a negative error number. Its
// buffers must not lie in armed memory.
template <typename... Arguments>
long call(long number, Arguments... arguments) {
  const std::array<long, 6> words{to_register(arguments)...};
  return numagauge_call(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}

// The monotonic clock.
Time now();
// The clock that counts the CPU time of one of this process's threads, and its reading.
int cpu_clock_of(long thread_id);
Time cpu_time_of(long thread_id);
void pause_for(Time length);

// Waits for another thread, which holds on for microseconds as a rule. Sleeping, and not only
// yielding, lets a holder of lower real-time priority run. The pauses grow, so that a crowd of
// waiters does not keep the holder from its CPU.
template <typename Condition>
void wait_until(const Condition& is_met) {
  constexpr int kYieldsBeforeSleeping = 8;
  constexpr Time kLongestPause = 5ms;
  Time pause = 20us;
  for (int turn = 0; !is_met(); ++turn) {
    if (turn < kYieldsBeforeSleeping) {
      call(SYS_sched_yield);
    } else {
      pause_for(pause);
      pause = std::min(2 * pause, kLongestPause);
    }
  }
}

}  // namespace numagauge::preload
