// What a round does in place of next-touch's own work, when the profiler has begun it.
#pragma once

#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {

struct Observer {
  // Adds the regions to arm in one mapping, under the exclusive lock. The mappings come in rising
  // order, and what the kernel uses is taken out afterwards.
  void (*choose_regions)(const MemoryMapping& mapping);
  // The others run under the shared lock, while the round is open.
  //
  // False if the fault is not on a closed chunk, or if the program itself forbids the access.
  bool (*serve_fault)(Address address);
  // A system call is about to use the closed chunk at `address`. This must open it.
  void (*serve_call)(Address address);
};

}  // namespace numagauge::preload
