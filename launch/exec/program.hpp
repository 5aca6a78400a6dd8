// The command line of somebody's program.
#pragma once

#include <string>
#include <vector>

namespace numagauge {

// Its path. Throws InputError for a missing program, and for a launcher such as srun, whose ranks
// would not inherit the placement; that message shows where `own_command` belongs.
std::string locate_program(const std::vector<std::string>& program, const std::string& own_command);

// The words as one line that a POSIX shell splits into the same words.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace numagauge
