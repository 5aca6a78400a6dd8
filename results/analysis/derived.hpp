// Metrics that no repetition measures, because they set one case against another.
#pragma once

#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// Adds the samples of each case's ratios and break-even. It needs no estimates, and makes none.
void add_derived_metrics(std::vector<CaseSummary>& cases);

}  // namespace numagauge
