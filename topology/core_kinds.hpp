// Tells the fast and slow cores of a hybrid processor apart.
#pragma once

#include <vector>

#include "topology/hwloc_view.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// Fills in the machine's `core_kinds`, and each of its CPUs' `kind` and `speed`. There is always at
// least one kind.
void assign_core_kinds(Machine& machine, std::vector<hwloc::CpuKind> reported);

}  // namespace numagauge
