// Highway chooses each kernel's instruction set when the program runs.
#pragma once

#include <string>

namespace numagauge {

// Applies NUMAGAUGE_SIMD, which names a narrower set to use, and returns the name of the one in
// use. Call it before any kernel. Throws InputError for a set that this processor or build lacks.
std::string choose_instruction_set();

}  // namespace numagauge
