// Two machines, or two modes of one, by their headline figures.
#pragma once

#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {

// A row for each headline figure of either run. It has no rows unless both have probes.
Table side_by_side(const Summary& before, const Summary& after);
// A paragraph for each of the two modes. Empty unless the runs divide a socket into different
// numbers of nodes, and may be of one machine.
std::vector<std::string> what_each_mode_suits(const Summary& before, const Summary& after);

// Both of the above, and whether either run is imported.
struct MachinePair {
  Table figures;
  std::vector<std::string> modes;
  bool has_import = false;
};
inline MachinePair pair_machines(const Summary& before, const Summary& after) {
  const bool has_import = !before.context.imported.empty() || !after.context.imported.empty();
  return {side_by_side(before, after), what_each_mode_suits(before, after), has_import};
}

}  // namespace numagauge
