// The part of a page that shows what a run measured: charts, readings and tables.
#pragma once

#include "results/report/blocks.hpp"

namespace numagauge {

// Benchmarks and sections without a measured case are left out.
void add_benchmarks(Blocks& blocks, const Summary& summary);

}  // namespace numagauge
