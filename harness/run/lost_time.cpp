#include "harness/run/lost_time.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "base/files.hpp"
#include "results/analysis/statistics.hpp"

namespace numagauge {
namespace {

// A sleeping thread's CPU is idle, and takes up to this long to wake. That counts as queued.
constexpr double kWakeUpSeconds = 100e-6;
// Timer ticks and the kernel's own threads take this much now and then on any machine.
constexpr double kLeastLostSeconds = 100e-6;

// The second field of schedstat, in nanoseconds.
double queued_seconds() {
  const std::vector<std::string> fields =
      split(read_setting("/proc/thread-self/schedstat").value_or(""), ' ');
  return fields.size() < 2 ? 0 : to_number(fields[1]).value_or(0) * 1e-9;
}

}  // namespace

double lost_seconds(const ThreadTimes& before, const ThreadTimes& after) {
  const long sleeps = after.sleeps - before.sleeps;
  // A thread that never slept wanted its CPU all the time. This also sees what a hypervisor took.
  if (sleeps == 0)
    return (after.wall_seconds - before.wall_seconds) - (after.cpu_seconds - before.cpu_seconds);
  const double queued = after.queued_seconds - before.queued_seconds;
  return queued - static_cast<double>(sleeps) * kWakeUpSeconds;
}

ThreadTimes own_thread_times(const Stopwatch& clock) {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  const double queued = queued_seconds();
  return {clock.seconds(), thread_cpu_seconds(), queued, usage.ru_nvcsw};
}

bool any_lost_time(const std::vector<ThreadTimes>& before, const std::vector<ThreadTimes>& after) {
  for (std::size_t thread = 0; thread < after.size(); ++thread) {
    const double wall = after[thread].wall_seconds - before[thread].wall_seconds;
    // A loss as large as the least gain that a verdict names could make a false winner.
    const double harmless = std::max(kLeastLostSeconds, kLeastGain * wall);
    if (lost_seconds(before[thread], after[thread]) > harmless) return true;
  }
  return false;
}

std::vector<ThreadTimes> LostTimeWatch::read() const {
  std::vector<ThreadTimes> times(team_.size());
  team_.run([&](int thread) { times[thread] = own_thread_times(clock_); });
  return times;
}

bool LostTimeWatch::any_lost() const { return any_lost_time(start_, read()); }

double thread_cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

}  // namespace numagauge
