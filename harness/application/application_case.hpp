// One case of an application: all that is needed to run it, and what follows from that.
#pragma once

#include <memory>

#include "harness/application/workload.hpp"
#include "harness/plan/benchmark.hpp"
#include "placement/placement.hpp"

namespace numagauge {

struct ApplicationCase {
  // The memory that its arrays need on each node.
  Demand demand() const;
  // The units in a work item.
  std::size_t grain() const;

  const Mapping& mapping;  // the run's, which outlives its plans
  Seating seats;
  Runtime runtime;
  Placement placement;
  PageKind pages;
  QueueLimits limits;
  WorkKind work;
  std::shared_ptr<const Workload> workload;
};

// Fills in what the harness and the verdict need to know of the case before it runs: its memory,
// its time, its placement's facts, its warnings and whether this host can run it.
void describe_case(const ApplicationCase& setup, Case& planned);

}  // namespace numagauge
