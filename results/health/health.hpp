// The verdict on a machine: its headline figures, and what is wrong with it. The terminal, the page
// and `compare --json` all show this one record. docs/server-health.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/table.hpp"
#include "results/analysis/summary.hpp"

namespace numagauge {

struct MachineFigure {
  std::string key;    // for scripts, and the same on every machine: "local_latency"
  std::string label;  // for people: "local latency"
  std::string unit;   // "ns", "GB/s" or "fraction"
  Better better = Better::neither;
  Estimate level;
  std::string detail = {};  // "1.61 times local"
  Warnings warnings = {};

  // "81.4 ns", "84%"
  std::string text() const;
};

struct MachineFinding {
  enum class Kind {
    slow_bank,
    slow_cluster,
    uneven_channels,
    slow_link,
    flat_matrix,
    remote_faster,
    low_peak,
  };

  Kind kind = Kind::slow_bank;
  std::string text;             // whole sentences, with the evidence
  std::string remedy;           // whole sentences
  std::vector<int> banks = {};  // those at fault, if the finding names any
};
inline const Names<MachineFinding::Kind> kMachineFindingNames{
    "finding",
    {"slow-bank", "slow-cluster", "uneven-channels", "slow-link", "flat-matrix", "remote-faster",
     "low-peak"}};

struct Health {
  // `unchecked` is for a run that holds nothing to compare, as on one node with unknown DIMMs.
  enum class Outcome { healthy, unhealthy, cannot_tell, unchecked };

  Outcome outcome = Outcome::unchecked;
  std::string headline;  // one or two sentences, which start with the outcome
  std::string mode;      // "NPS4"; empty if the run does not show it
  std::vector<MachineFigure> figures;
  std::vector<MachineFinding> findings;
  // Sentences on what was too noisy to judge, and on what was not checked and how to have it so.
  std::vector<std::string> notes;

  // Null if the run lacks that figure.
  const MachineFigure* find(std::string_view key) const;
};
inline const Names<Health::Outcome> kHealthNames{
    "outcome", {"healthy", "unhealthy", "cannot-tell", "unchecked"}};

// Whether a benchmark measures the machine, and not an application or a user's program.
bool is_probe(const BenchmarkInfo& benchmark);
// Gives nothing for a run without a probe.
std::optional<Health> judge_machine(const Summary& summary);

// A row for each figure, with its interval and its detail.
Table health_table(const Health& health);

}  // namespace numagauge
