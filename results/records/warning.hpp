// A warning says that a figure was measured, but may not mean what it seems to.
#pragma once

#include <set>

#include "base/names.hpp"

namespace numagauge {

enum class Warning {
  disturbed,          // a thread lost its CPU, or other work used the memory system
  throttled,          // a CPU quota held the threads back
  noisy,              // the interval is too wide to read; the summary derives this one
  small_pages,        // huge pages were asked for and not given
  partly_cached,      // the working set is under memory-sized
  memory_side_cache,  // a cache in front of the memory may have served the loads
  mixed_cores,        // the threads ran on cores of different kinds
  cannot_steal,       // a stealing schedule had no means to even out the work
  files_not_placed,   // a file that the program maps did not lie where the placement puts pages
};

inline const Names<Warning> kWarningNames{
    "warning",
    {"disturbed", "throttled", "noisy", "small-pages", "partly-cached", "memory-side-cache",
     "mixed-cores", "cannot-steal", "files-not-placed"}};

using Warnings = std::set<Warning>;

}  // namespace numagauge
