// Describes a mapping, for people and for scripts.
#pragma once

#include <string>

#include "topology/mapping.hpp"

namespace numagauge {

// "AMD EPYC 7763: 2 sockets, 128 cores, 256 CPUs, 8 memory nodes"
std::string describe_machine(const Machine& machine);
// "layout 16-srp: 4 clusters, 16 cores, 4 banks; fidelity exact"
std::string describe_layout(const Mapping& mapping);
// All that `numagauge topo` prints.
std::string draw_mapping(const Mapping& mapping);
// The same as JSON text, on one line unless it is indented.
std::string mapping_json(const Mapping& mapping, int indent = -1);

}  // namespace numagauge
