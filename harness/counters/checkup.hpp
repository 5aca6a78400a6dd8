// The doctor's check of the hardware counters.
#pragma once

#include <string>

#include "topology/machine.hpp"

namespace numagauge {

struct CounterCheckup {
  std::string finding;
  std::string fix;  // empty if all is well, or as well as it can be on this processor
};

// Sets up and starts the groups that a run would, but does not calibrate them.
CounterCheckup check_up_on_counters(const Machine& machine);

}  // namespace numagauge
