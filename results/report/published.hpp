#pragma once

#include "base/table.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {

// The thesis's ratios beside this run's, for those that the run has.
Table published_table(const Summary& summary);

}  // namespace numagauge
