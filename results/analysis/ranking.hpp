// Rule 4: a winner needs a difference that is significant, and at least 3%.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// Cases that differ in one axis alone, ranked by one metric.
class Ranking {
 public:
  Ranking(Cases cases, std::string axis, std::string metric);

  const Cases& cases() const { return cases_; }
  const Cases& measured() const { return measured_; }  // best first
  const std::string& metric() const { return metric_; }
  std::string name(const CaseSummary& one) const { return one[axis_]; }
  const std::string& axis() const { return axis_; }
  // one-bank, or else the first that was listed, as advise's as-is always is; null if nothing was
  // measured.
  const CaseSummary* baseline() const { return baseline_; }
  // Every pair counts as a comparison, because the best is chosen after the fact.
  std::size_t comparisons() const { return comparisons_; }

  // The ratio is above 1 where `one` is better.
  Difference gain(const CaseSummary& one, const CaseSummary& over) const;
  bool beats(const CaseSummary& one, const CaseSummary& other) const;
  bool too_few() const;
  // Those that nothing beats, the simplest first.
  Cases tied_for_best() const;

  // The same family of comparisons, with fewer members.
  Ranking among(Cases members) const;

 private:
  Cases cases_;
  Cases measured_;
  std::string axis_;
  std::string metric_;
  const CaseSummary* baseline_ = nullptr;
  std::size_t comparisons_ = 0;
};

// A ranking of the rivals for each combination of the other axes.
struct Contest {
  std::string title;  // "blur", "srg (input=A)"
  Ranking ranking;
};
std::vector<Contest> contests(const BenchmarkSummary& benchmark, const Section& section);
std::vector<Contest> contests(const BenchmarkSummary& benchmark);

// Lower is simpler to adopt.
std::int64_t effort(const CaseSummary& one);

}  // namespace numagauge
