// A winner needs a difference that is significant, and at least 3%.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// Cases that differ in one axis alone, ranked by one metric.
class Ranking {
 public:
  // Every case must have the axis. For `looks`, see BenchmarkInfo.
  Ranking(Cases cases, std::string axis, MetricName metric, int looks = 1);

  const Cases& cases() const { return cases_; }
  const Cases& measured() const { return measured_; }  // best first
  // Those that left a race before its final, best first. They have figures, but are not among the
  // measured, and no claim rests on them.
  const Cases& dropped() const { return dropped_; }
  const MetricName& metric() const { return metric_; }
  const std::string& axis() const { return axis_; }
  std::string name(const CaseSummary& rival) const { return rival[axis_]; }
  // The first measured case that is marked as a baseline, or else the first that was measured. Null
  // if none was.
  const CaseSummary* baseline() const { return baseline_; }
  // Every pair counts as a comparison at each look, because the best is chosen after the fact.
  std::size_t comparisons() const { return comparisons_; }

  // These take measured or dropped cases. The gain's ratio is above 1 where `rival` is the better.
  const MetricSummary& figure(const CaseSummary& rival) const { return *rival.find(metric_); }
  Difference gain(const CaseSummary& rival, const CaseSummary& over) const;
  bool beats(const CaseSummary& rival, const CaseSummary& other) const;

  bool too_few() const;
  // Those that nothing beats, the simplest first.
  Cases tied_for_best() const;

  // The same family of comparisons, with fewer members.
  Ranking among(Cases members) const;

 private:
  Cases cases_;
  Cases measured_;
  Cases dropped_;
  std::string axis_;
  MetricName metric_;
  const CaseSummary* baseline_ = nullptr;
  std::size_t comparisons_ = 0;
};

// A ranking of the rivals for each combination of the other axes.
struct Contest {
  std::string title;  // "blur", "srg (input=A)"
  Ranking ranking;

  // A scaling curve is judged only where it ends.
  bool is_judged() const { return ranking.cases().front()->facts.judged; }
};
std::vector<Contest> contests(const BenchmarkSummary& benchmark, const Section& section);
std::vector<Contest> contests(const BenchmarkSummary& benchmark);

}  // namespace numagauge
