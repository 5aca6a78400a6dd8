#pragma once

#include <string>
#include <vector>

#include "harness/plan/benchmark.hpp"

namespace numagauge::cli {

// What --dry-run prints: each case with its estimated time and memory, and the warnings that are
// known beforehand.
std::string dry_run_text(const std::vector<Plan>& plans, int repetitions);

}  // namespace numagauge::cli
