// An OpenMP runtime that cannot start a thread ends the whole process, so we try first.
#pragma once

#include <optional>
#include <string>

namespace numagauge {

// Why the caller could not have a team of this size, with the remedy; nothing if it could. It
// starts that many threads with OpenMP's size of stack, and ends them again.
std::optional<std::string> openmp_team_refusal(int size);

}  // namespace numagauge
