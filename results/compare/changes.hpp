// What changed from some runs to others, in the figures and in the settings.
#pragma once

#include <string>
#include <vector>

#include "results/compare/drift.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {

struct Change {
  // `within_drift` is a large change that the machine's drift could explain.
  enum class Outcome { better, worse, no_difference, too_few, within_drift };

  struct Side {
    double level = 0;
    std::size_t runs = 0;  // those that have the figure
    std::string detail;    // the first such run's
    Warnings warnings;     // of any of them
  };

  Figure figure;  // as the first earlier run has it
  Side before;
  Side after;
  Difference difference;  // after over before
  Basis basis = Basis::repetitions;

  // How much worse it has become, in percent; negative if better.
  double loss() const;
  Outcome outcome() const;
  // Whether a gate of so many percent fails on it. That includes a loss which there were too few
  // repetitions to rule out.
  bool is_regression(double gate_percent) const;
};
inline const Names<Change::Outcome> kOutcomeNames{
    "outcome", {"better", "worse", "no difference", "too few repetitions", "within drift"}};

// The runs of a side may differ among themselves: "on or off". Empty where none has the setting.
struct SettingChange {
  std::string name;
  std::string before;
  std::string after;
};

struct Changes {
  struct Side {
    std::string name;
    std::vector<std::string> folders;
  };

  Side before;
  Side after;
  bool same_topology = true;
  std::vector<SettingChange> settings;
  std::vector<Change> figures;
  std::vector<std::string> broken;  // cases that were ok, and are now invalid or failed
  std::size_t unmatched = 0;        // figures that only one side has
};

// Each side needs a run. Throws InputError if the runs of one side differ in topology.
Changes compare(const std::vector<Summary>& before, const std::vector<Summary>& after);

}  // namespace numagauge
