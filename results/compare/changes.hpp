// What changed from one run to another, in the figures and in the settings.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {

struct Change {
  Figure before;
  Figure after;
  Difference difference;  // after over before

  // How much worse it has become, in percent; negative if better.
  double loss() const;
  std::string outcome() const;
};

struct Changes {
  std::array<std::string, 2> names;
  bool same_topology = true;
  std::vector<std::array<std::string, 3>> settings;  // name, before, after
  std::vector<Change> figures;
  std::vector<std::string> broken;  // cases that were ok, and are now invalid or failed
  std::size_t unmatched = 0;

  std::string headline() const;
  Table settings_table() const;
  // All of a few figures; of many, those that may have changed.
  Table figures_table() const;
  // Those that are worse by more than the percentage, or would be if there were enough samples to
  // say.
  std::vector<std::string> regressions(double percent) const;
};

Changes compare(const Summary& before, const Summary& after);

}  // namespace numagauge
