// What a result stands on, beyond the topology.
#pragma once

#include <string>

#include "results/records/records.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

std::string version();
std::string host_name();
// BIOS, kernel, huge pages, balancing, tiering, governor and OpenMP variables.
Strings machine_settings(const Machine& machine);
// All of a run's context but its command, options and counters.
Context current_context(const Mapping& mapping);

}  // namespace numagauge
