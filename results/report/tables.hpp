// A benchmark's results as tables of text, for the terminal and for the report.
#pragma once

#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/analysis/ranking.hpp"

namespace numagauge {

// A metric's median with its unit, or "-".
std::string cell(const CaseSummary& one, const std::string& metric);
// Medians, intervals and the speed-up over the baseline. `ranked` puts the best first.
Table contest_table(const Ranking& ranking, const Section& section, bool ranked);
Table case_table(const Cases& cases, const Section& section, const std::string& metric);
// The hardware counters of the cases that have any; no rows if none has.
Table counter_table(const Cases& cases, const std::vector<std::string>& axes,
                    const CounterRecord& counters);
// What each counter covers, and which failed their calibration.
std::string counter_legend(const CounterRecord& counters);
// What all of the cases share: axis values, fidelity and cache residence.
std::string common_ground(const Cases& cases);
// One line for each distinct reason why cases have no figures.
std::vector<std::string> explain_missing(const BenchmarkSummary& benchmark);

}  // namespace numagauge
