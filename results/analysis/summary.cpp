#include "results/analysis/summary.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace numagauge {
namespace {

void add_sample(CaseSummary& summary, const Measure& measure, int round) {
  if (!std::isfinite(measure.value)) return;
  auto metric = std::find_if(summary.metrics.begin(), summary.metrics.end(),
                             [&](const auto& m) { return m.name == measure.name; });
  if (metric == summary.metrics.end())
    metric = summary.metrics.insert(metric, {measure.name, measure.unit});
  metric->samples.push_back(measure.value);
  metric->rounds.push_back(round);
}

std::optional<double> in_round(const CaseSummary& summary, std::string_view name, int round) {
  const MetricSummary* metric = summary.find(name);
  if (metric == nullptr) return std::nullopt;
  const auto at = std::find(metric->rounds.begin(), metric->rounds.end(), round);
  return at == metric->rounds.end() ? std::nullopt
                                    : std::optional(metric->samples[at - metric->rounds.begin()]);
}

std::vector<int> rounds_of(const CaseSummary& summary, std::string_view name) {
  const MetricSummary* metric = summary.find(name);
  return metric == nullptr ? std::vector<int>{} : metric->rounds;
}

// Rivals run side by side in each round, so a ratio within a round cancels slow drift.
void add_ratio(CaseSummary& summary, const Ratio& ratio, const CaseSummary& reference) {
  for (const int round : rounds_of(summary, ratio.metric)) {
    const auto own = in_round(summary, ratio.metric, round);
    const auto other = in_round(reference, ratio.metric, round);
    if (own && other)
      add_sample(
          summary,
          {ratio.name, ratio.factor * (ratio.inverse ? *other / *own : *own / *other), "ratio"},
          round);
  }
}

// All that a start costs beyond steady passes: the set-up, and the slowness of the early passes.
std::optional<double> start_cost(const CaseSummary& summary, int round) {
  const auto setup = in_round(summary, "setup", round);
  const auto first = in_round(summary, "first_pass", round);
  const auto steady = in_round(summary, "time", round);
  if (!setup || !first || !steady) return std::nullopt;
  return *setup + *first - *steady + in_round(summary, "settling_cost", round).value_or(0);
}

void add_break_even(CaseSummary& summary, const CaseSummary& serial, std::size_t comparisons) {
  const MetricSummary* own = summary.find("time");
  const MetricSummary* other = serial.find("time");
  if (own == nullptr || other == nullptr) return;
  const double gain = median(other->samples) - median(own->samples);
  if (gain <= 0 || differ(own->samples, other->samples, comparisons).evidence != Evidence::real)
    return;
  for (const int round : rounds_of(summary, "time")) {
    const auto cost = start_cost(summary, round);
    const auto serial_cost = start_cost(serial, round);
    if (cost && serial_cost)
      add_sample(summary,
                 {"break_even", std::ceil(std::max(0.0, *cost - *serial_cost) / gain), "passes"},
                 round);
  }
}

}  // namespace

const MetricSummary* CaseSummary::find(std::string_view metric) const {
  const auto found =
      std::find_if(metrics.begin(), metrics.end(), [&](const auto& m) { return m.name == metric; });
  return found == metrics.end() ? nullptr : &*found;
}

std::optional<double> CaseSummary::median(std::string_view metric) const {
  const MetricSummary* found = find(metric);
  return found == nullptr ? std::nullopt : std::optional(found->estimate.median);
}

Cases BenchmarkSummary::in_section(const Section& section) const {
  Cases found;
  for (const CaseSummary& one : cases) {
    if (one.section == section.title) found.push_back(&one);
  }
  return found;
}

std::string BenchmarkSummary::rival_axis() const {
  for (const AxisInfo& axis : info.axes) {
    if (axis.role == AxisRole::rival) return axis.name;
  }
  return "";
}

const BenchmarkSummary* Summary::find(std::string_view benchmark) const {
  const auto found = std::find_if(benchmarks.begin(), benchmarks.end(),
                                  [&](const auto& b) { return b.info.name == benchmark; });
  return found == benchmarks.end() ? nullptr : &*found;
}

bool Summary::any(Status status) const {
  return std::any_of(benchmarks.begin(), benchmarks.end(), [&](const BenchmarkSummary& benchmark) {
    return std::any_of(benchmark.cases.begin(), benchmark.cases.end(),
                       [&](const auto& one) { return one.status == status; });
  });
}

std::vector<Measure> join_halves(const std::vector<Measure>& measures) {
  std::vector<Measure> joined;
  for (const Measure& measure : measures) {
    const std::size_t suffix = measure.name.rfind("_half");
    if (suffix == std::string::npos) joined.push_back(measure);
    if (!measure.name.ends_with("_half1")) continue;
    const std::string name = measure.name.substr(0, suffix);
    for (const Measure& other : measures) {
      if (other.name == name + "_half2")
        joined.push_back({name, measure.value + other.value, measure.unit});
    }
  }
  return joined;
}

BenchmarkSummary summarise(const BenchmarkInfo& benchmark,
                           const std::vector<Repetition>& repetitions) {
  BenchmarkSummary summary{benchmark, {}};
  for (CaseInfo& info : std::exchange(summary.info.cases, {}))
    summary.cases.push_back({std::move(info)});
  std::unordered_map<std::string_view, CaseSummary*> by_name;
  for (CaseSummary& one : summary.cases) by_name[one.name] = &one;

  std::unordered_map<const CaseSummary*, std::vector<Measure>> counts;
  for (const Repetition& repetition : repetitions) {
    const auto found =
        repetition.benchmark == benchmark.name ? by_name.find(repetition.name) : by_name.end();
    if (found == by_name.end()) continue;
    CaseSummary& one = *found->second;
    if (repetition.status > one.status)
      std::tie(one.status, one.reason) = std::tie(repetition.status, repetition.reason);
    for (const Measure& measure : repetition.metrics) {
      repetition.counted ? counts[&one].push_back(measure)
                         : add_sample(one, measure, repetition.round);
    }
  }
  for (CaseSummary& one : summary.cases) {
    for (const Measure& measure : join_halves(counts[&one])) add_sample(one, measure, 0);
    if (one.status == Status::ok && one.metrics.empty()) {
      one.status = Status::skipped;
      one.reason =
          "the run stopped before this case; finish it with 'numagauge run --resume --out DIR'";
    }
    if (one.status != Status::ok) one.metrics.clear();
  }
  for (CaseSummary& one : summary.cases) {
    for (const Ratio& ratio : one.ratios) {
      if (by_name.contains(ratio.reference)) add_ratio(one, ratio, *by_name.at(ratio.reference));
    }
    if (const auto serial = by_name.find(one.facts.serial_case); serial != by_name.end()) {
      add_break_even(one, *serial->second, one.facts.rivals - 1);
    }
    for (MetricSummary& metric : one.metrics) metric.estimate = estimate(metric.samples);
  }
  return summary;
}

Summary summarise(const Run& run) {
  Summary summary{run.folder, run.context, run.complete, {}};
  for (const BenchmarkInfo& benchmark : run.benchmarks)
    summary.benchmarks.push_back(summarise(benchmark, run.repetitions));
  return summary;
}

bool any_measured(const Cases& cases) {
  return std::any_of(cases.begin(), cases.end(),
                     [](const CaseSummary* one) { return one->status == Status::ok; });
}

std::vector<std::string> varying_axes(const Cases& cases) {
  std::vector<std::string> seen;
  for (const CaseSummary* one : cases) {
    for (const auto& [axis, value] : one->axes) {
      if (std::find(seen.begin(), seen.end(), axis) == seen.end()) seen.push_back(axis);
    }
  }
  std::erase_if(seen, [&](const std::string& axis) {
    return std::all_of(cases.begin(), cases.end(), [&](const CaseSummary* one) {
      return (*one)[axis] == (*cases.front())[axis];
    });
  });
  return seen;
}

std::vector<Cases> group_by(const Cases& cases, const std::vector<std::string>& axes) {
  std::vector<Cases> groups;
  std::unordered_map<std::string, std::size_t> index;
  for (const CaseSummary* one : cases) {
    const auto [at, fresh] = index.emplace(describe_axes(*one, axes), groups.size());
    if (fresh) groups.emplace_back();
    groups[at->second].push_back(one);
  }
  return groups;
}

std::string describe_axes(const CaseInfo& info, const std::vector<std::string>& axes) {
  std::vector<std::string> pairs;
  for (const std::string& axis : axes) {
    if (const std::string value = info[axis]; !value.empty())
      pairs.push_back(fmt::format("{}={}", axis, value));
  }
  return join(pairs);
}

std::string format_measure(double value, const std::string& unit) {
  if (unit == "s") return format_seconds(value);
  if (unit == "B") return format_size(static_cast<Bytes>(value));
  if (unit == "fraction" || unit == "ratio") return fmt::format("{:.2f}", value);
  if (unit == "ns" || unit == "GB/s" || unit == "GB")
    return fmt::format("{} {}", format_figure(value), unit);
  return value == std::floor(value) ? fmt::format("{:.0f}", value) : format_figure(value);
}

std::string format_interval(const Estimate& estimate, const std::string& unit) {
  if (!estimate.interval) return "-";
  std::string low = format_measure(estimate.interval->low, unit);
  const std::string high = format_measure(estimate.interval->high, unit);
  const std::size_t space = high.find(' ');
  if (space != std::string::npos && low.ends_with(high.substr(space))) low.resize(low.find(' '));
  return fmt::format("{} to {}", low, high);
}

}  // namespace numagauge
