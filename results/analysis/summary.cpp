#include "results/analysis/summary.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "results/analysis/derived.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

using Repetitions = std::vector<const Repetition*>;

// A repetition that was measured again after it had failed is forgotten.
Repetitions latest_attempts(const Repetitions& repetitions) {
  Repetitions latest;
  for (const Repetition* repetition : repetitions) {
    std::erase_if(latest, [&](const Repetition* earlier) {
      return is_faulty(earlier->status) && earlier->round == repetition->round &&
             earlier->heat == repetition->heat && earlier->counted == repetition->counted;
    });
    latest.push_back(repetition);
  }
  return latest;
}

// A case that has samples keeps them, and its reason then says what the skips took away.
void set_passing_skips_aside(Repetitions& repetitions, CaseSummary& result) {
  const auto has_figures = [](const Repetition* repetition) {
    return repetition->status == Status::ok && !repetition->counted;
  };
  const auto is_skipped = [](const Repetition* repetition) {
    return repetition->status == Status::skipped;
  };
  const auto skipped = std::ranges::find_if(repetitions, is_skipped);
  if (skipped == repetitions.end() || std::ranges::none_of(repetitions, has_figures)) return;
  const std::string cause = (*skipped)->reason;
  const std::size_t count = std::erase_if(repetitions, is_skipped);
  result.reason = fmt::format("it lacks {}: {}", count_of(count, "repetition"), cause);
}

// The worst repetition decides the case's status.
CaseSummary summarise_case(const CaseInfo& info, const Repetitions& attempts) {
  CaseSummary result{info};
  Repetitions repetitions = latest_attempts(attempts);
  result.only_in_heats =
      !repetitions.empty() && std::ranges::all_of(repetitions, &Repetition::heat);
  if (!result.only_in_heats) {
    std::erase_if(repetitions, [](const Repetition* repetition) {
      return repetition->heat && repetition->status == Status::ok;
    });
  }
  set_passing_skips_aside(repetitions, result);
  std::vector<Measure> counts;
  for (const Repetition* repetition : repetitions) {
    if (repetition->status > result.status) {
      result.status = repetition->status;
      result.reason = repetition->reason;
    }
    for (const Measure& measure : repetition->metrics) {
      if (repetition->counted) {
        counts.push_back(measure);
      } else {
        result.add_sample(measure, {repetition->round, repetition->stint});
      }
    }
  }
  for (const Measure& count : join_halves(counts)) result.add_sample(count, {});

  if (result.status == Status::ok && result.metrics.empty()) {
    result.status = Status::skipped;
    const std::string remedy = info.facts.command.empty() ? "'numagauge run --resume --out DIR'"
                                                          : "the same command and --resume";
    result.reason = "the run stopped before this case; finish it with " + remedy;
  }
  result.warnings.merge(lasting_warnings(repetitions));
  if (result.status != Status::ok) {
    result.metrics.clear();
    result.warnings.clear();
  }
  return result;
}

}  // namespace

std::optional<double> MetricSummary::in_round(int round) const {
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (occasions[index].round == round) return samples[index];
  }
  return std::nullopt;
}

const MetricSummary* CaseSummary::find(const MetricName& metric) const {
  for (const MetricSummary& figure : metrics) {
    if (figure.name == metric) return &figure;
  }
  return nullptr;
}

std::optional<double> CaseSummary::median(const MetricName& metric) const {
  const MetricSummary* figure = find(metric);
  if (figure == nullptr) return std::nullopt;
  return figure->estimate.median;
}

std::vector<const MetricSummary*> CaseSummary::members(const MetricName& family) const {
  std::vector<const MetricSummary*> found;
  for (const MetricSummary& figure : metrics) {
    if (family.has_member(figure.name)) found.push_back(&figure);
  }
  return found;
}

void CaseSummary::add_sample(const Measure& measure, Occasion occasion) {
  if (!std::isfinite(measure.value)) return;
  auto figure = std::ranges::find(metrics, measure.name, &MetricSummary::name);
  if (figure == metrics.end())
    figure = metrics.insert(metrics.end(), {measure.name, measure.unit, measure.better});
  figure->samples.push_back(measure.value);
  figure->occasions.push_back(occasion);
}

Cases BenchmarkSummary::all_cases() const {
  Cases all;
  for (const CaseSummary& result : cases) all.push_back(&result);
  return all;
}

Cases BenchmarkSummary::in_section(const Section& section) const {
  Cases found;
  for (const CaseSummary& result : cases) {
    if (result.section == section.title) found.push_back(&result);
  }
  return found;
}

const MetricSummary* BenchmarkSummary::main_figure(const CaseSummary& result) const {
  if (const MetricSummary* figure = result.find(info.metric)) return figure;
  for (const Section& section : info.sections) {
    if (section.title == result.section) return result.find(metric_of(section));
  }
  return nullptr;
}

std::optional<std::string> BenchmarkSummary::rival_axis() const {
  for (const AxisInfo& axis : info.axes) {
    if (axis.role == AxisRole::rival) return axis.name;
  }
  return std::nullopt;
}

const BenchmarkSummary* Summary::find(std::string_view benchmark) const {
  for (const BenchmarkSummary& candidate : benchmarks) {
    if (candidate.info.name == benchmark) return &candidate;
  }
  return nullptr;
}

bool Summary::any(Status status) const {
  for (const BenchmarkSummary& benchmark : benchmarks) {
    for (const CaseSummary& result : benchmark.cases) {
      if (result.status == status) return true;
    }
  }
  return false;
}

std::vector<Measure> join_halves(const std::vector<Measure>& measures) {
  std::vector<Measure> joined;
  for (const Measure& measure : measures) {
    const std::size_t suffix = measure.name.rfind("_half");
    if (suffix == std::string::npos) {
      joined.push_back(measure);
      continue;
    }
    if (!measure.name.ends_with("_half1")) continue;
    const std::string name = measure.name.substr(0, suffix);
    for (const Measure& other : measures) {
      if (other.name == name + "_half2")
        joined.push_back({name, measure.value + other.value, measure.unit, measure.better});
    }
  }
  return joined;
}

BenchmarkSummary summarise(const BenchmarkInfo& benchmark,
                           const std::vector<Repetition>& repetitions) {
  std::unordered_map<std::string_view, Repetitions> by_case;
  for (const Repetition& repetition : repetitions) {
    if (repetition.benchmark == benchmark.name) by_case[repetition.name].push_back(&repetition);
  }
  BenchmarkSummary summary{benchmark, {}};
  summary.info.cases.clear();
  for (const CaseInfo& info : benchmark.cases)
    summary.cases.push_back(summarise_case(info, by_case[info.name]));

  add_derived_metrics(summary.cases);
  for (CaseSummary& result : summary.cases) {
    for (MetricSummary& figure : result.metrics) figure.estimate = estimate(figure.samples);
    const MetricSummary* main = summary.main_figure(result);
    if (main != nullptr && is_too_wide_to_read(main->estimate))
      result.warnings.insert(Warning::noisy);
  }
  return summary;
}

Summary summarise(const Run& run) {
  Summary summary{run.folder, run.context, run.complete, {}};
  for (const BenchmarkInfo& benchmark : run.benchmarks)
    summary.benchmarks.push_back(summarise(benchmark, run.repetitions));
  return summary;
}

}  // namespace numagauge
