// The content of a report, as the JSON that draw.py turns into a page. All figures are computed
// here.
#pragma once

#include <string>

#include "results/analysis/summary.hpp"

namespace numagauge {

std::string run_page(const Summary& summary);
std::string changes_page(const Summary& before, const Summary& after);

}  // namespace numagauge
