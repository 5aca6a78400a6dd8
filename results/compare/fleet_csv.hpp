// All of a fleet's figures as one table, for a spreadsheet or a data frame. docs/formats.md lists
// the columns.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "results/compare/acceptance.hpp"

namespace numagauge {

class FleetCsv {
 public:
  // Takes the fleet's runs in the fleet's own order.
  void add(const Summary& run);
  // `outcomes` begin with those of the fleet's hosts. A host without a run gets one row.
  std::string text(const Fleet& fleet, const std::vector<Acceptance>& outcomes) const;

 private:
  // Which columns there are is known only after the last run, so the axes wait as they are.
  struct CaseRows {
    std::string benchmark;
    std::string name;
    Coordinates axes;
    std::vector<std::string> line_ends;  // one for each metric
  };

  std::vector<std::string> axes_;
  std::set<std::string> axes_of_other_than_bytes_;
  std::vector<std::vector<CaseRows>> runs_;

  std::string lines_of(const CaseRows& rows, std::vector<std::string> cells) const;
};

}  // namespace numagauge
