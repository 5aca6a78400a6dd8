// What a result stands on, beyond the topology.
#pragma once

#include <string>

#include "results/records/records.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

std::string version();
std::string host_name();
// BIOS, kernel, huge pages, balancing, tiering and governor, each "unavailable" where it cannot be
// read. A CPU quota, an inherited memory policy and OpenMP's variables appear only where they are
// set.
Strings machine_settings(const Machine& machine);
// All of a run's context but its command, options and counters.
Context current_context(const Mapping& mapping);

}  // namespace numagauge
