#include "launch/preload/support/kernel.hpp"

#include <ctime>

namespace numagauge::preload {
namespace {

// libc's clock_gettime may fall back on a system call, which a signal handler must not make.
Time read_clock(int clock) {
  timespec reading{};
  call(SYS_clock_gettime, clock, &reading);
  return std::chrono::seconds(reading.tv_sec) + Time(reading.tv_nsec);
}

}  // namespace

Time now() { return read_clock(CLOCK_MONOTONIC); }

// This is the kernel's encoding, which pthread_getcpuclockid uses too.
int cpu_clock_of(long thread_id) {
  constexpr unsigned kKindBits = 3;
  constexpr unsigned kSchedulerTimeOfThread = 6;
  return static_cast<int>((~static_cast<unsigned>(thread_id) << kKindBits) |
                          kSchedulerTimeOfThread);
}

Time cpu_time_of(long thread_id) { return read_clock(cpu_clock_of(thread_id)); }

void pause_for(Time length) {
  const timespec request{length / 1s, (length % 1s).count()};
  call(SYS_nanosleep, &request, nullptr);
}

}  // namespace numagauge::preload
