// Runs somebody's program under a placement.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

// From the simplest to the most involved.
inline const std::vector<std::string> kProgramPlacements{"autonuma", "first-touch", "one-bank",
                                                         "interleave", "auto-next-touch"};

struct Launch {
  std::string placement;  // one of the above; one-bank and interleave may name banks
  std::optional<int> threads;
  Binding binding = Binding::spread;
  double arm_after = 0;
  Bytes serial_limit = 0;
};

// Throws InputError for a placement that is none.
void check_placement(const std::string& placement, const Mapping& mapping);
// Why this program cannot run so on this machine, if it cannot.
std::optional<std::string> launch_obstacle(const std::string& placement, const std::string& path);

// Becomes the program, so that its streams, signals and exit status need no passing on.
[[noreturn]] void become(const Launch& launch, const Mapping& mapping, const std::string& path,
                         std::vector<std::string> program,
                         const std::function<void(const std::string&)>& warn);

}  // namespace numagauge
