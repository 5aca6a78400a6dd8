#pragma once

#include <span>

#include "placement/work/team.hpp"

namespace numagauge {

// The two threads of the team pass cache lines of `memory`, which must be zero, back and forth.
// Returns half of a round trip. A line's home in the coherence directory depends on its address,
// so many lines take turns.
double line_transfer_ns(Team& team, std::span<std::byte> memory, double seconds);

}  // namespace numagauge
