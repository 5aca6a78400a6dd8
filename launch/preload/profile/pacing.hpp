// Decides when the profiler's rounds begin. pacing.cpp stands in for next_touch/phases.cpp.
#pragma once

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

// From the program's own code, after a block has been added whose first touch is wanted. Returns
// whether a round has begun. `may_wait` allows for the time until all threads are enlisted.
bool arm_new_blocks(bool may_wait);
// Puts into the ledger that the machinery has given up, or could not start, if that is so.
void record_final_obstacle();

}  // namespace numagauge::preload
