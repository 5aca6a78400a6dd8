// Traffic from many threads, counted over one common stretch of time.
//
// Why this is sound: threads start to stream as they arrive, and the window opens only when all are
// under way. A step that straddles an edge counts in proportion, which is right only if it ran at
// its usual speed. So nobody stops until every thread has finished its last counted step: a thread
// that had the memory to itself would be too fast. The window also stays open until each thread has
// made whole steps inside it, so on a slow path it grows with the time that a step really takes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "placement/work/team.hpp"

namespace numagauge::microbench {

// Holds a thread's traffic back.
struct Pace {
  double duty = 1;    // the share of the time for which it streams, step by step
  double budget = 0;  // bytes a second, granted millisecond by millisecond; 0 for no limit

  bool holds_back() const { return duty < 1 || budget > 0; }
};

// What one thread does during a window.
struct Load {
  // Does a little, and returns the bytes that it moved. Null for an idle thread.
  std::function<Bytes()> step = nullptr;
  Pace pace = {};
  // True if it shares its CPU or waits for a device, so that its use of the CPU says nothing.
  bool shares_cpu = false;
};

struct Flow {
  std::vector<double> bytes_per_second;  // by thread
  bool all_active = true;                // every load moved data, and had its CPU

  // Of the threads from `first` up to, but without, `end`.
  double gigabytes_per_second(std::size_t first = 0, std::size_t end = SIZE_MAX) const;
};

// What the first thread does while the others stream.
struct Foreground {
  std::function<void()> settle = nullptr;  // once all stream, before the window opens
  std::function<void()> measure;           // the window lasts as long as this
};

// There is one load for each thread of the team. The window lasts at least `seconds`.
Flow stream_for(Team& team, const std::vector<Load>& loads, double seconds);
// The first thread's own load is ignored. The others stop when the foreground returns or throws.
Flow stream_during(Team& team, const std::vector<Load>& loads, const Foreground& foreground);
// The same, but it throws Invalid if a load was idle in each of a few attempts.
Flow disturb(Team& team, const std::vector<Load>& loads, const Foreground& foreground);

}  // namespace numagauge::microbench
