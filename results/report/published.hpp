// The thesis's own figures, from presets.toml, beside those of a run.
#pragma once

#include "base/table.hpp"
#include "results/analysis/charts.hpp"

namespace numagauge {

// The thesis's ratios beside this run's, for those that the run has. Ours stands as a ratio only
// where it is a real difference.
Table published_table(const Summary& summary);
// A chart's figures as the thesis prints them. Under each row stands the thesis's own, if it has
// one.
Table paper_table(const BenchmarkSummary& benchmark, const Section& section, const Chart& chart);

}  // namespace numagauge
