// Makes the reads that the counters are calibrated with.
#pragma once

#include <vector>

#include "harness/counters/calibration.hpp"
#include "harness/counters/instruments.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

// One core reads from every node, and from each of its caches but the first. A core of every other
// node reads from its own. A node with too little free memory is left out. Throws Error if pages or
// threads cannot be placed.
std::vector<KnownRun> count_known_runs(const Mapping& mapping, Instruments& instruments,
                                       const std::vector<Group>& groups);

}  // namespace numagauge
