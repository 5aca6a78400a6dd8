// What is said above and under a table, on the terminal and in the report.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// What all of the cases share: axis values, fidelity and cache residence. There must be a case.
std::string common_ground(const Cases& cases, const Context& context);
// What each counter covers, and which failed their calibration.
std::string counter_legend(const CounterRecord& counters);
// One line for each warning among the cases, with whom it concerns, its meaning and its remedy.
std::vector<std::string> explain_warnings(const Cases& cases);
// One line for each distinct reason why cases have no figures.
std::vector<std::string> explain_missing(const BenchmarkSummary& benchmark);

}  // namespace numagauge
