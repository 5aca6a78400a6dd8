// Groups of events, and the arithmetic from their counts to our metrics.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/counters/likwid.hpp"
#include "harness/counters/processors.hpp"
#include "results/records/records.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// The events count cache lines of this size, on every processor that has a group here.
inline constexpr int kCountedLineBytes = 64;
inline constexpr double kLinesPerGigabyte = 1e9 / kCountedLineBytes;
// The metrics of a group that the user names are stored under this prefix.
inline constexpr std::string_view kUncalibratedPrefix = "likwid_";

// A set of events that can be counted at once.
struct Group {
  // Which of our metrics come from it. A group that the user names gives `anything`.
  enum class Gives { memory, locality, link, anything };

  std::string name;
  Gives gives = Gives::anything;
  std::string source;  // as a legend names it
  std::string covers;
  std::vector<std::string> volumes;  // as in processors.toml
  std::string suffix;                // "_half1" or "_half2" where memory takes two groups
  bool stands_for_link = false;
  bool is_likwids = true;  // or else it is counted by perf_event_open
  Strings scopes;          // its metrics, each with what it covers and where it comes from
};

std::vector<Group> groups_of(const LikwidSource& source, Group::Gives gives,
                             const Machine& machine);
// The scopes of a group for which likwid has these metrics; none if it lacks those that we read.
Strings scopes_of(const Group& group, const std::vector<std::string>& metrics,
                  const Machine& machine);
Strings locality_scopes(const Group& group);

// The stretch of work that was counted.
struct Span {
  std::vector<int> cpus;  // those that worked
  double seconds = 0;
  double passes = 1;
};
// Volumes and accesses are for one pass. What was counted as 0 or NaN is left out.
std::vector<Measure> derive(const Group& group, const GroupCounts& counts, const Machine& machine,
                            const Span& span);
std::vector<Measure> derive_accesses(double local_lines, double remote_lines,
                                     const Machine& machine, double passes);

}  // namespace numagauge
