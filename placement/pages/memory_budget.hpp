// How much memory can be taken without waking the OOM killer.
#pragma once

#include <optional>
#include <string>

#include "placement/pages/census.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// What a case needs on each node; memory that may lie anywhere is listed under kNowhere.
using Demand = NodeBytes;

// Adds `size`, shared among the nodes by their weights.
void add_demand(Demand& demand, const NodeWeights& nodes, Bytes size);

// A snapshot, with page cache counted as free and a margin kept back. Nothing here throws: a limit
// that cannot be read is no limit.
struct MemoryBudget {
  // For a machine from a file, its nodes' sizes stand in for what is free.
  static MemoryBudget of(const Machine& machine);
  // The host's, without the figures for each node.
  static MemoryBudget overall();

  // Why the demand does not fit, with the figures; nothing if it does.
  std::optional<std::string> refusal(const Demand& demand) const;

  NodeBytes nodes;
  Bytes whole = 0;
  std::string limited_by = "the machine";  // what sets `whole`
};

// When page cache fills a node, the kernel puts new pages on another node sooner than drop any of
// it, whatever a first touch or an interleave asks for. This has it drop enough cache for the
// demand, on the host's nodes that have too little free memory. It needs no privilege.
void displace_page_cache(const Machine& machine, const Demand& demand, PageKind pages);

}  // namespace numagauge
