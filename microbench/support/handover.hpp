// Cache lines that one core holds, and another then loads.
#pragma once

#include "harness/run/probe_buffer.hpp"
#include "placement/work/team.hpp"

namespace numagauge::microbench {

enum class LineState { clean, modified };

// One lap of a chain in a buffer of this size is 128 KiB, which every server core's own cache
// holds.
inline constexpr Bytes kHandoverBytes = 512 * kKiB;

// Turn after turn, the team's second thread takes a lap of the buffer's chain into its cache, and
// the first then chases that lap. Returns the mean time of the first thread's loads. Throws Invalid
// if the chase went astray, or did not find what the other thread had written.
double handover_ns(Team& team, ProbeBuffer& linked, LineState state, double seconds);

}  // namespace numagauge::microbench
