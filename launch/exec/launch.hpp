// Runs somebody's program under a placement.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

struct Launch {
  std::string placement;  // one that check_placement accepts
  std::optional<int> threads;
  Binding binding = Binding::spread;
  double arm_after_seconds = 0;
  Bytes serial_limit = 0;
};

using Warn = std::function<void(const std::string&)>;

// Replaces this process with the program at `path`, so that its streams, signals and exit status
// need no passing on. Throws InputError if the program cannot run under the placement.
[[noreturn]] void exec_program(const Launch& launch, const Mapping& mapping,
                               const std::string& path, std::vector<std::string> program,
                               const Warn& warn);

}  // namespace numagauge
