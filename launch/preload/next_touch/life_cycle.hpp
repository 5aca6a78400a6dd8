// Whether next-touch is running in this process, for the functions that stand in for libc's.
#pragma once

#include "launch/preload/next_touch/obstacle.hpp"

namespace numagauge::preload {

// The child of a vfork shares our memory, and must change nothing in it.
bool is_next_touch_process();
// Whether it has started in this process, or in one from which this was forked.
bool has_started();
bool has_created_threads();
// Why it has not started in this process, if it has tried.
Obstacle obstacle_to_start();

// Whether our signals only seem blocked for the caller. If they no longer do, as in a child
// process, this blocks them really.
bool has_seeming_mask();

}  // namespace numagauge::preload
