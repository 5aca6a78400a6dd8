#include "harness/counters/perf_counts.hpp"

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cmath>
#include <cstring>

namespace numagauge {
namespace {

Descriptor open_inherited_event(std::uint32_t type, std::uint64_t config) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = type;
  event.config = config;
  event.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  event.disabled = 1;
  event.inherit = 1;
  event.exclude_kernel = 1;
  event.exclude_hv = 1;
  const long number = syscall(SYS_perf_event_open, &event, /*pid=*/0, /*cpu=*/-1, /*group_fd=*/-1,
                              PERF_FLAG_FD_CLOEXEC);
  if (number < 0) throw PerfRefusal(errno);
  return Descriptor(static_cast<int>(number));
}

}  // namespace

PerfRefusal::PerfRefusal(int error_number)
    : Error("{}", std::strerror(error_number)), error_number_(error_number) {}

PerfCounts::PerfCounts(const PerfEvents& events) {
  for (const std::uint64_t config : events.local) {
    events_.push_back({.descriptor = open_inherited_event(events.type, config)});
  }
  for (const std::uint64_t config : events.remote) {
    events_.push_back({.descriptor = open_inherited_event(events.type, config), .is_remote = true});
  }
}

PerfCounts::Reading PerfCounts::read_event(const Event& event) {
  Reading reading;
  if (read(event.descriptor.get(), &reading, sizeof reading) != sizeof reading) {
    throw Error("cannot read a counter of perf_event_open: {}", errno_text());
  }
  return reading;
}

// The kernel's own reset would keep the counts of threads that have ended, so we subtract.
void PerfCounts::start() {
  for (Event& event : events_) {
    event.at_start = read_event(event);
    ioctl(event.descriptor.get(), PERF_EVENT_IOC_ENABLE, 0);
  }
}

PerfTotals PerfCounts::stop() {
  // When events outnumber the counters they take turns, and a count is scaled up to the whole time.
  // Below this share of the time, that would be a guess.
  constexpr double kLeastRunningShare = 0.5;
  for (const Event& event : events_) ioctl(event.descriptor.get(), PERF_EVENT_IOC_DISABLE, 0);
  PerfTotals totals;
  for (const Event& event : events_) {
    const Reading now = read_event(event);
    const auto count = static_cast<double>(now.count - event.at_start.count);
    const auto enabled_ns = static_cast<double>(now.enabled_ns - event.at_start.enabled_ns);
    const auto running_ns = static_cast<double>(now.running_ns - event.at_start.running_ns);
    const double running_share = running_ns / enabled_ns;
    double& total = event.is_remote ? totals.remote : totals.local;
    total += running_share >= kLeastRunningShare ? count / running_share : NAN;
    totals.cpu_seconds = enabled_ns * 1e-9;
  }
  return totals;
}

}  // namespace numagauge
