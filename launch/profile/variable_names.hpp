// Guesses an array's name from the line that allocates it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launch/profile/debug_info.hpp"

namespace numagauge::profiling {

// The variables that a line of C, C++ or Fortran allocates, in their order. None if it is unclear.
std::vector<std::string> names_allocated_by(std::string_view line);
// The same for a line of a file, which may be gone.
std::vector<std::string> names_allocated_at(const SourceLine& source);

}  // namespace numagauge::profiling
