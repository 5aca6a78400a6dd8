// One repetition of an application's case.
#pragma once

#include "harness/application/application_case.hpp"

namespace numagauge {

// Maps and places afresh, times a first pass and then steady ones, and verifies the output. Throws
// Skipped if the memory is not there, and Invalid if pages, threads or output were not as promised.
void run_application(const ApplicationCase& setup, Trial& trial);

}  // namespace numagauge
