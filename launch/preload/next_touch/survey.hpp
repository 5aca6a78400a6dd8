// Establishes that memory can be armed safely now, and which memory that is.
#pragma once

#include "launch/preload/next_touch/observer.hpp"
#include "launch/preload/next_touch/obstacle.hpp"

namespace numagauge::preload {

struct Survey {
  Obstacle obstacle;
  std::size_t spare_mappings = 0;  // how many more the kernel would allow the process
};

// At start-up: finds what the kernel uses around each thread's control block.
void measure_thread_storage();
// Enlists every thread, and lists the regions for chunks.hpp. The caller is in one of our handlers,
// and holds the exclusive lock.
Survey survey_process(const Observer* observer);

}  // namespace numagauge::preload
