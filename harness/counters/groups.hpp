// Which likwid groups a processor needs, and the arithmetic from their counts to our metrics.
#pragma once

#include <string>
#include <vector>

#include "harness/counters/likwid.hpp"
#include "results/records/records.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// The events count cache lines of this size, on every processor that has a group here.
inline constexpr int kCountedLineBytes = 64;

// A set of events that can be counted at once.
struct Group {
  // Which of our metrics come from it. A group that the user names gives `anything`.
  enum class Gives { memory, locality, link, anything };

  std::string name;
  Gives gives = Gives::anything;
  std::string suffix = {};  // "_half1" or "_half2" where memory takes two groups

  bool is_ours() const { return name.starts_with("NUMAGAUGE_"); }
};

// `offered` are likwid's own groups for the processor.
std::vector<Group> choose_groups(const std::string& processor,
                                 const std::vector<std::string>& offered, int sockets);
// Our metrics from this group, each with what it covers; none if it lacks the metrics that we read.
Strings scopes_of(const Group& group, const std::vector<std::string>& metrics,
                  const Machine& machine);

// The stretch of work that was counted.
struct Span {
  std::vector<int> cpus;  // those that worked
  double seconds = 0;
  double passes = 1;
};
// Volumes and accesses are for one pass. What likwid gave as 0 or NaN is left out.
std::vector<Measure> derive(const Group& group, const GroupCounts& counts, const Machine& machine,
                            const Span& span);

// One core's reads of a buffer on one node, whose true traffic is known.
struct KnownStream {
  bool remote = false;
  bool crosses_sockets = false;
  double bytes = 0;  // in one pass
  double bytes_per_second = 0;
  std::vector<Measure> counted;
};
// The metrics that are more than 20% off, or that no stream could check, each with the reason.
Strings find_unreliable(const Strings& scopes, const std::vector<KnownStream>& streams);

}  // namespace numagauge
