// The file of what a good host gives. docs/comparing.md has its format.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

inline constexpr double kUsualMarginPercent = 10;

struct Limit {
  std::string figure;  // its key
  std::optional<double> least;
  std::optional<double> most;
};

struct Expectations {
  std::vector<std::string> hosts;  // those that must have a result
  Strings configuration;
  std::vector<Limit> limits;
};

// Throws InputError for a faulty file.
Expectations read_expectations(const std::string& path);
// The text of such a file, which allows each figure to be worse by so many percent. Throws
// InputError if the run is unfinished or has faulty cases.
std::string expectations_from(const Summary& good_run, double margin_percent);
// A sentence if the run's own intervals reach beyond the margin, so that a like run may fail.
std::optional<std::string> doubt_about_margin(const Summary& good_run, double margin_percent);

}  // namespace numagauge
