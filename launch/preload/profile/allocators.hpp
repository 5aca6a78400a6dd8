// The profiler's stand-ins for malloc, mmap and their kin.
#pragma once

namespace numagauge::preload {

// At start-up, before tracking begins.
void find_allocators();

}  // namespace numagauge::preload
