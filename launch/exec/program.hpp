// Whether a program can be placed at all.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace numagauge {

// Its path. Throws InputError for a missing program, and for a launcher such as srun, whose ranks
// would not inherit the placement; `own_command` is ours, for the right order.
std::string locate_program(const std::vector<std::string>& program, const std::string& own_command);
// Why a preloaded library would not see its threads, if it would not.
std::optional<std::string> preload_obstacle(const std::string& path);
// The same, and what else auto-next-touch needs of the machine.
std::optional<std::string> next_touch_obstacle(const std::string& path);

std::string shell_command(const std::vector<std::string>& words);

}  // namespace numagauge
