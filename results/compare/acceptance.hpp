// Acceptance tests: a fleet against a file of what is expected. docs/clusters.md has the format.
#pragma once

#include <string>
#include <vector>

#include "results/compare/fleet.hpp"

namespace numagauge {

// From a run that is known to be good, allowing each figure to be worse by so many percent.
std::string expectations_from(const Summary& summary, double margin_percent);

struct Acceptance {
  std::string host;
  std::string outcome;  // PASS, FAIL or MISSING
  std::vector<std::string> reasons;
};

// Throws InputError for a faulty file.
std::vector<Acceptance> check_fleet(const Fleet& fleet, const std::string& path);

}  // namespace numagauge
