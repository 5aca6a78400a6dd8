// Traffic from many threads, counted over one common stretch of time.
//
// Threads start to stream as they arrive, and the window opens only when all are under way, so it
// sees neither a staggered start nor a straggler's idle end. A step that straddles an edge counts
// in proportion.
#pragma once

#include <functional>
#include <vector>

#include "placement/work/team.hpp"

namespace numagauge::microbench {

// Holds a thread's traffic back.
struct Pace {
  double duty = 1;    // the share of the time for which it streams, step by step
  double budget = 0;  // bytes a second, granted millisecond by millisecond; 0 for no limit
};

struct Load {
  std::function<Bytes()> step =
      nullptr;  // does a little, and returns its bytes; null for an idle thread
  Pace pace = {};
  bool shares_cpu = false;  // or waits for a device, so that its use of the CPU says nothing
};

struct Flow {
  std::vector<double> bytes_per_second;  // by thread
  bool all_active = true;                // every load moved data, and had its CPU

  double gigabytes_per_second(std::size_t first = 0, std::size_t end = SIZE_MAX) const;
};

// One load for each thread of the team.
Flow stream_for(Team& team, const std::vector<Load>& loads, double seconds);
// The window is `measure`, which thread 0 runs after `settle`; its own load is ignored. The loads
// stop when it returns or throws.
Flow stream_during(Team& team, const std::vector<Load>& loads, const std::function<void()>& settle,
                   const std::function<void()>& measure);
// The same, but it throws Invalid if loads were idle in each of a few attempts.
Flow disturb(Team& team, const std::vector<Load>& loads, const std::function<void()>& settle,
             const std::function<void()>& measure);

}  // namespace numagauge::microbench
