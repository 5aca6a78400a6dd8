// A run's repetitions, gathered by case and metric.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/statistics.hpp"
#include "results/records/records.hpp"

namespace numagauge {

// When a sample was taken.
struct Occasion {
  int round = 0;
  int stint = 0;
};

struct MetricSummary {
  std::string name;
  std::string unit;
  Better better = Better::neither;
  std::vector<double> samples;
  std::vector<Occasion> occasions;  // one for each sample
  Estimate estimate;

  bool higher_is_better() const { return better == Better::higher; }
  std::optional<double> in_round(int round) const;
};

// A case that is not ok has no figures, not even from its good repetitions, and so no warnings.
// Those of any other are the plan's, its repetitions' and `noisy`.
struct CaseSummary : CaseInfo {
  Status status = Status::ok;
  std::string reason;
  std::vector<MetricSummary> metrics;
  bool only_in_heats = false;  // it has not reached a final, and its figures are the heats'

  // Null if the case has no such figure.
  const MetricSummary* find(const MetricName& metric) const;
  std::optional<double> median(const MetricName& metric) const;
  // Only figures above zero can be ranked, or divided by each other.
  bool has_positive(const MetricName& metric) const { return median(metric).value_or(0) > 0; }
  std::vector<const MetricSummary*> members(const MetricName& family) const;
  // Passes over a value that is not finite.
  void add_sample(const Measure& measure, Occasion occasion);
};

// These point into a BenchmarkSummary, which must outlive them.
using Cases = std::vector<const CaseSummary*>;

struct BenchmarkSummary {
  BenchmarkInfo info;  // without its cases
  std::vector<CaseSummary> cases;

  Cases all_cases() const;
  Cases in_section(const Section& section) const;
  const MetricName& metric_of(const Section& section) const {
    return section.metric.empty() ? info.metric : section.metric;
  }
  // The figure that stands for a case: the benchmark's main metric, or else its section's. Null if
  // it has neither.
  const MetricSummary* main_figure(const CaseSummary& result) const;
  std::optional<std::string> rival_axis() const;
  // With the rival as its only named axis, all of a section's cases compete, whatever else they
  // differ in.
  bool is_one_contest(const Section& section) const {
    return section.x == rival_axis() && section.series.empty();
  }
};

struct Summary {
  std::string folder;
  Context context;
  bool complete = false;
  std::vector<BenchmarkSummary> benchmarks;

  // Null if the run has no such benchmark.
  const BenchmarkSummary* find(std::string_view benchmark) const;
  bool any(Status status) const;
  // The label, or else the host.
  std::string title() const { return context.label.empty() ? context.host_name : context.label; }
};

// Some processors have counters for only half of their memory channels at a time. This adds each
// NAME_half1 and NAME_half2 up to NAME, and drops a half that is alone.
std::vector<Measure> join_halves(const std::vector<Measure>& measures);

Summary summarise(const Run& run);
// Repetitions of other benchmarks are passed over.
BenchmarkSummary summarise(const BenchmarkInfo& benchmark,
                           const std::vector<Repetition>& repetitions);

}  // namespace numagauge
