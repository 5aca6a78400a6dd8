#pragma once

#include <functional>
#include <string>

namespace numagauge {

// Runs `work` in a copy of this process, and returns its text. No other thread may be alive.
// Throws Skipped if no process can be started, Error if it dies, and Stopped if the run is asked to
// stop meanwhile.
std::string run_in_child_process(const std::function<std::string()>& work);

}  // namespace numagauge
