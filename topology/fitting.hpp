// Chooses the host's CPUs and nodes for a layout that names none.
#pragma once

#include "topology/layout.hpp"

namespace numagauge {

// Pins a free layout. Each bank and its clusters go to one NUMA node, chosen and ordered so that
// the host's distances rank like the layout's. Within a node it takes whole cores before SMT
// siblings and fast cores before slow. The same machine always gives the same result. It cannot
// fail: on a small machine, clusters share nodes and cores share CPUs.
void fit_layout(Layout& layout, const Machine& machine);

}  // namespace numagauge
