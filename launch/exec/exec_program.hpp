// Runs somebody's program under a placement.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "launch/exec/launch.hpp"

namespace numagauge {

using Warn = std::function<void(const std::string&)>;

// Why exec_program cannot run the program at `path` in this way, if it cannot.
std::optional<std::string> exec_obstacle(const Launch& launch, const Mapping& mapping,
                                         const std::string& path);

// Replaces this process with the program at `path`, so that its streams, signals and exit status
// need no passing on. Throws InputError if the program cannot run under the placement.
[[noreturn]] void exec_program(const Launch& launch, const Mapping& mapping,
                               const std::string& path, std::vector<std::string> program,
                               const Warn& warn);

}  // namespace numagauge
