// Which core each actor of a pipeline runs on.
#pragma once

#include <vector>

#include "topology/mapping.hpp"

namespace numagauge::dataflow {

enum class ActorMapping { row_order, serpentine, automatic };
inline const Names<ActorMapping> kActorMappingNames{"mapping", {"row-order", "serpentine", "auto"}};

// By mesh position. With fewer cores than actors, neighbours in the pipeline share one.
Seating mesh_seats(const Mapping& mapping, int actors, bool serpentine);
// By core-to-core latency, which it measures.
Seating measured_seats(const Mapping& mapping, int actors);
// A short path through `length` different nodes. Every edge of a pipeline carries the same traffic.
std::vector<int> shortest_chain(const std::vector<std::vector<double>>& latency,
                                std::size_t length);

}  // namespace numagauge::dataflow
