// Which of a fleet's hosts are unlike the others.
#pragma once

#include <string>
#include <vector>

#include "results/compare/fleet.hpp"

namespace numagauge {

// Among fewer, nothing says which host is the odd one.
inline constexpr std::size_t kFewestHostsForNorm = 3;

struct Finding {
  enum class Kind { outlier, configuration, fault, missing };

  std::string host;
  Kind kind = Kind::outlier;
  std::string text;  // starts with the host's name
};
inline const Names<Finding::Kind> kFindingKindNames{
    "finding", {"outlier", "configuration", "fault", "missing"}};

std::vector<Finding> findings_of(const Fleet& fleet);
// "12 runs in 1 group; findings on 2 hosts."
std::string fleet_headline(const Fleet& fleet, const std::vector<Finding>& findings);

}  // namespace numagauge
