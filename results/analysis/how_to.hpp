#pragma once

#include <string>

#include "results/analysis/summary.hpp"

namespace numagauge {

// A sentence on getting this case's schedule, and `with_pages` its pages, in one's own program.
// Empty if there is nothing to do.
std::string how_to(const CaseSummary& one, const std::string& name, bool with_pages);

}  // namespace numagauge
