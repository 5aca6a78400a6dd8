// A benchmark's results as tables of text, for the terminal and for the report.
#pragma once

#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/analysis/charts.hpp"
#include "results/analysis/ranking.hpp"

namespace numagauge {

// A run prints its rivals as they were listed. `compare` and the page put the best first, and add
// the evidence for each speed-up.
enum class RivalOrder { as_listed, ranked };

// A metric's median with its unit, or "-".
std::string cell(const CaseSummary& result, const MetricName& metric);
// Medians, intervals and the speed-up over the baseline.
Table contest_table(const Ranking& ranking, const Section& section, RivalOrder order);
Table case_table(const Cases& cases, const Section& section, const MetricName& metric);
// The section's further metrics alone; no rows if no case has any.
Table further_table(const Cases& cases, const Section& section);
// The hardware counters of the cases; no rows if none has any.
Table counter_table(const Cases& cases, const CounterRecord& counters);

enum class UnitPlace { in_cells, in_title };
// A chart's figures, with a line for each series, as in a matrix.
Table grid_by_series(const Chart& chart, const Section& section, const MetricName& metric,
                     UnitPlace unit_place);
// The same with a line for each x value, as suits a curve.
Table grid_by_x(const Chart& chart, const Section& section, const MetricName& metric,
                UnitPlace unit_place);

}  // namespace numagauge
