// A run's repetitions, gathered by case and metric.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "results/analysis/statistics.hpp"
#include "results/records/records.hpp"

namespace numagauge {

struct MetricSummary {
  std::string name;
  std::string unit;
  std::vector<double> samples;
  std::vector<int> rounds;  // of each sample
  Estimate estimate;

  // Times and latencies are better when lower; rates, when higher.
  bool lower_is_better() const { return unit != "GB/s" && unit != kHigherIsBetter; }
  static constexpr std::string_view kHigherIsBetter = "score";
};

// A case that is not ok has no figures, not even from its good repetitions.
struct CaseSummary : CaseInfo {
  Status status = Status::ok;
  std::string reason;
  std::vector<MetricSummary> metrics;

  const MetricSummary* find(std::string_view metric) const;
  std::optional<double> median(std::string_view metric) const;
};
using Cases = std::vector<const CaseSummary*>;

struct BenchmarkSummary {
  BenchmarkInfo info;  // without its cases
  std::vector<CaseSummary> cases;

  Cases in_section(const Section& section) const;
  const std::string& metric_of(const Section& section) const {
    return section.metric.empty() ? info.metric : section.metric;
  }
  std::string rival_axis() const;
};

struct Summary {
  std::string folder;
  Context context;
  bool complete = false;
  std::vector<BenchmarkSummary> benchmarks;

  const BenchmarkSummary* find(std::string_view benchmark) const;
  bool any(Status status) const;
  // The label, or else the host.
  std::string title() const { return context.label.empty() ? context.host_name : context.label; }
};

// Some processors have counters for only half of their memory channels at a time. This adds each
// NAME_half1 and NAME_half2 up to NAME, and drops a half that is alone.
std::vector<Measure> join_halves(const std::vector<Measure>& measures);

Summary summarise(const Run& run);
BenchmarkSummary summarise(const BenchmarkInfo& benchmark,
                           const std::vector<Repetition>& repetitions);

bool any_measured(const Cases& cases);
// The axes on which these cases differ, in their order.
std::vector<std::string> varying_axes(const Cases& cases);
// Groups the cases that agree on the given axes, in order of appearance.
std::vector<Cases> group_by(const Cases& cases, const std::vector<std::string>& axes);
// "kernel=simd, fetch=direct"
std::string describe_axes(const CaseInfo& info, const std::vector<std::string>& axes);

// "12.3 ms", "4.56 GB/s"
std::string format_measure(double value, const std::string& unit);
std::string format_interval(const Estimate& estimate, const std::string& unit);

// Text that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_text(const std::string& text);
std::string summary_csv(const Summary& summary);

}  // namespace numagauge
