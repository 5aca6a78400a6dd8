// The command line of somebody's program.
#pragma once

#include <string>
#include <vector>

namespace numagauge {

using Words = std::vector<std::string>;
inline void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

// Throws InputError for a launcher such as srun, whose ranks would not inherit a placement. The
// message shows where `own_command` belongs.
void refuse_launcher(const std::string& program, const std::string& own_command);
// Its path. Throws InputError for a missing program, and for a launcher.
std::string locate_program(const Words& program, const std::string& own_command);

// The words as one line that a POSIX shell splits into the same words.
std::string shell_command(const Words& words);

// All that a tool prints on both streams, whatever its exit status.
std::string output_of(const Words& command);

}  // namespace numagauge
