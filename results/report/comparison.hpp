// What `compare` prints, as text and as JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/compare/acceptance.hpp"
#include "results/compare/changes.hpp"
#include "results/health/modes.hpp"

namespace numagauge {

struct Comparison {
  std::string text;
  std::string json;
  bool passed = true;  // false if a gate or a limit was not met
};

// The verdict on a run's machine, its tables, best first, and its verdicts on placements.
Comparison show_ranking(const Summary& summary);
// With a gate, a figure that is worse by more than so many percent does not pass.
Comparison show_changes(const Changes& changes, const MachinePair& machines,
                        std::optional<double> gate_percent);
Comparison show_fleet(const Fleet& fleet);
Comparison show_acceptance(const std::vector<Acceptance>& hosts);

}  // namespace numagauge
