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
  std::string text;           // starts with the host's name
  const Host* run = nullptr;  // a host may have several
  std::optional<std::uint32_t> figure =
      {};                 // a typical one of those in which an outlier stands out
  bool in_doubt = false;  // the hosts differ in a setting, but no majority says which is right

  // The text without the host's name.
  std::string reason() const { return text.substr(host.size() + 2); }
};
inline const Names<Finding::Kind> kFindingKindNames{
    "finding", {"outlier", "configuration", "fault", "missing"}};

std::vector<Finding> findings_of(const Fleet& fleet);
// "12 runs in 1 group; findings on 2 hosts."
std::string fleet_headline(const Fleet& fleet, const std::vector<Finding>& findings);

}  // namespace numagauge
