// How much memory can be taken without waking the OOM killer.
#pragma once

#include <optional>
#include <string>

#include "placement/pages/census.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// What a case needs on each node; memory that may lie anywhere is listed under kNowhere.
using Demand = NodeBytes;

void add_demand(Demand& demand, const NodeWeights& nodes, Bytes size);

struct MemoryBudget {
  // Now, with page cache counted as free and a margin kept back. Sizes, for a machine from a file.
  static MemoryBudget of(const Machine& machine);
  // The same without the figures for each node.
  static MemoryBudget overall();

  // Why the demand does not fit, with the figures; nothing if it does.
  std::optional<std::string> refusal(const Demand& demand) const;

  NodeBytes nodes;
  Bytes whole = 0;
  std::string limited_by = "the machine";
};

}  // namespace numagauge
