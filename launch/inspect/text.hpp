// A process for the terminal.
#pragma once

#include <string>

#include "launch/inspect/findings.hpp"

namespace numagauge::inspection {

// This many of a process's areas are listed.
inline constexpr std::size_t kListedAreas = 8;

std::string process_text(const ProcessState& process, const Snapshot& snapshot);

}  // namespace numagauge::inspection
