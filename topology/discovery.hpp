// For a library, which cannot know the CPUs that its process was started with.
#pragma once

#include <vector>

#include "topology/machine.hpp"

namespace numagauge {

// As Machine::host(), with these CPUs in place of the granted ones.
Machine host_with_cpus(const std::vector<int>& cpus);

}  // namespace numagauge
