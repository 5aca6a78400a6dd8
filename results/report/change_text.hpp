// A comparison of runs in words and tables, for the terminal and for the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/compare/changes.hpp"

namespace numagauge {

std::string changes_headline(const Changes& changes);
Table settings_table(const Changes& changes);
// All of a few figures; of many, those that may have changed.
Table figures_table(const Changes& changes);
// A row for every figure; docs/formats.md lists the columns.
std::string changes_csv(const Changes& changes);

// The broken cases, and the figures on which the gate fails.
std::vector<std::string> regressions(const Changes& changes, double gate_percent);
// The figures that are worse by more than the gate, and pass only for want of evidence.
std::vector<std::string> undecided(const Changes& changes, double gate_percent);
// What the judgement rests on and cannot show, and where --expect would judge otherwise.
std::vector<std::string> caveats(const Changes& changes);

}  // namespace numagauge
