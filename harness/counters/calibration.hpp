// Tells right counters from wrong ones, by what they counted for reads whose traffic is known.
#pragma once

#include <string>
#include <vector>

#include "results/records/records.hpp"

namespace numagauge {

// One core's reads of one buffer.
struct KnownRun {
  // A chase checks local and remote accesses, because Intel's load events miss the lines that a
  // prefetcher brings, as it does for a stream. A stream checks memory and links, because its
  // traffic is heavy enough to stand out from that of other jobs.
  enum class Walk { chase, stream };
  // Where the buffer is, as the core sees it.
  enum class Place { cache, own_node, own_socket, other_socket };

  Walk walk = Walk::chase;
  Place place = Place::own_node;
  int cpu = 0;
  int node = 0;
  int socket = -1;  // of the node; -1 unless it lies within one
  // False for memory without CPUs, such as HBM or CXL, of which the events promise nothing.
  bool is_main_memory = true;
  // Among more than two sockets, some pairs have no link of their own, and go through a third.
  bool may_take_two_links = false;
  std::vector<Measure> counted;  // scaled to one gigabyte in one second
};

struct Calibration {
  Strings wrong;      // by metric: its first miscount
  Strings unchecked;  // by metric: why no run could show that it counts
  Strings remarks;    // by metric: how a right one differs from its definition
};
// Judges the metrics that have a scope.
Calibration judge_counts(const Strings& scopes, const std::vector<KnownRun>& runs);

}  // namespace numagauge
