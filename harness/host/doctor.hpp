// What spoils or blocks a measurement on this machine. It only looks, and changes nothing.
#pragma once

#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace numagauge {

struct Checkup {
  std::string name;
  bool fine = true;
  std::string finding;
  std::string fix = {};  // a command on each line, where any helps
};

// Takes half a second, to watch for other work. A check that fails is a finding, and never throws.
std::vector<Checkup> examine(const Machine& machine);

}  // namespace numagauge
