// Local and remote accesses from the kernel's perf_event_open, which needs neither likwid nor root.
//
// It counts in user mode only, which kernel.perf_event_paranoid=2 allows. It counts the thread that
// makes it, and every thread and process that descends from that thread afterwards. So it takes a
// descriptor for each event, however many threads there are.
#pragma once

#include <cstdint>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "harness/counters/processors.hpp"

namespace numagauge {

class PerfRefusal : public Error {
 public:
  explicit PerfRefusal(int error_number);
  int error_number() const { return error_number_; }

 private:
  int error_number_;
};

struct PerfTotals {
  // Each is NaN if the kernel had no counter for one of its events most of the time.
  double local = 0;
  double remote = 0;
  double cpu_seconds = 0;  // for which the counted threads ran
};

class PerfCounts {
 public:
  // Throws PerfRefusal. Nothing is counted before start().
  explicit PerfCounts(const PerfEvents& events);

  void start();
  PerfTotals stop();

 private:
  // The layout that the kernel writes.
  struct Reading {
    std::uint64_t count = 0;
    std::uint64_t enabled_ns = 0;
    std::uint64_t running_ns = 0;
  };
  struct Event {
    Descriptor descriptor;
    bool is_remote = false;
    Reading at_start;
  };
  static Reading read_event(const Event& event);

  std::vector<Event> events_;
};

}  // namespace numagauge
