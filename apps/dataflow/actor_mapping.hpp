// Which core each actor of a pipeline runs on.
#pragma once

#include <vector>

#include "topology/mapping.hpp"

namespace numagauge::dataflow {

// Along the rows of the layout's mesh; along them with every other row backwards; or along a short
// path by the core-to-core latencies, which are then measured.
enum class ActorMapping { row_order, serpentine, automatic };

// A seat for each actor. With fewer cores than actors, neighbours in the pipeline share one.
Seating seat_actors(const Mapping& mapping, int actors, ActorMapping kind);

using LatencyMatrix = std::vector<std::vector<double>>;
// A short path through `length` different cores. Every edge of a pipeline carries the same traffic,
// so a path costs the sum of its latencies.
std::vector<int> shortest_chain(const LatencyMatrix& latency, std::size_t length);

}  // namespace numagauge::dataflow
