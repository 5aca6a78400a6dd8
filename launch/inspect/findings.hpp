// What is wrong with the placement of a running process, and what to do about it.
#pragma once

#include <string>
#include <vector>

#include "launch/inspect/snapshot.hpp"

namespace numagauge::inspection {

struct Finding {
  std::string kind;
  std::string text;
  std::string remedy;
};

// The snapshot's other processes count too, since they may crowd the same CPUs.
std::vector<Finding> findings_of(const ProcessState& process, const Snapshot& snapshot);

}  // namespace numagauge::inspection
