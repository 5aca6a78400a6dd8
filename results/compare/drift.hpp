// One figure before and after a change, judged against the machine's drift.
//
// A run's repetitions share its pages, its clock speed and its neighbours, so they agree better
// than two runs do. A test on repetitions alone therefore finds differences between identical runs.
// With several runs, each counts as one sample: its median. With one run a side, the only evidence
// of drift is how the stints within each run differ, and the judgement is widened by that.
#pragma once

#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// What counted as one sample.
enum class Basis { repetitions, stints, runs };
inline const Names<Basis> kBasisNames{"basis", {"repetitions", "stints", "runs"}};

// One figure in each of a side's runs. There is at least one, and all medians are above zero.
using FigureInRuns = std::vector<const MetricSummary*>;

// The geometric mean of the runs' medians.
double level_of(const FigureInRuns& runs);

struct Shift {
  Difference difference;  // after over before, with no correction for the number of figures
  Basis basis = Basis::repetitions;
};
Shift shift_between(const FigureInRuns& before, const FigureInRuns& after);

}  // namespace numagauge
