// Acceptance tests: each host of a fleet against what is expected.
#pragma once

#include <string>
#include <vector>

#include "results/compare/expectations.hpp"
#include "results/compare/fleet.hpp"

namespace numagauge {

struct Acceptance {
  // `unchecked` is for a host with neither limits nor enough peers to be judged by.
  enum class Outcome { pass, fail, missing, unchecked };

  std::string host;
  Outcome outcome = Outcome::pass;
  std::vector<std::string> reasons;
  // Why another run might end otherwise: intervals that span a limit, and warnings.
  std::vector<std::string> doubts = {};
  bool broke_a_limit = false;
};
inline const Names<Acceptance::Outcome> kAcceptanceNames{"outcome",
                                                         {"PASS", "FAIL", "MISSING", "UNCHECKED"}};

// The fleet's hosts, and then those that are expected and have no folder.
std::vector<Acceptance> check_fleet(const Fleet& fleet, const Expectations& expected);
// Without limits, a host fails if it is unlike its peers, or if its own verdict has a finding. The
// outcomes are in the order of the fleet's hosts.
std::vector<Acceptance> check_against_peers(const Fleet& fleet);

}  // namespace numagauge
