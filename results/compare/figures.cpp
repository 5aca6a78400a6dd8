#include "results/compare/figures.hpp"

#include <algorithm>
#include <map>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/ranking.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

// Round by round, the median of several figures.
MetricSummary pooled(const std::vector<const MetricSummary*>& metrics) {
  std::map<int, std::vector<double>> values_by_round;
  std::map<int, Occasion> occasions;
  for (const MetricSummary* part : metrics) {
    for (std::size_t index = 0; index < part->samples.size(); ++index) {
      const Occasion occasion = part->occasions[index];
      values_by_round[occasion.round].push_back(part->samples[index]);
      occasions[occasion.round] = occasion;
    }
  }
  const MetricSummary& first = *metrics.front();
  MetricSummary pool{first.name, first.unit, first.better};
  for (const auto& [round, values] : values_by_round) {
    pool.samples.push_back(median(values));
    pool.occasions.push_back(occasions.at(round));
  }
  pool.estimate = estimate(pool.samples);
  return pool;
}

// Memory-sized sets are comparable whatever their size; those in cache only at the same.
std::string size_if_cached(const CaseSummary& result) {
  return result.cache_resident ? describe_axes(result, {axis_name::kSize}) : "";
}

// "latency, other socket, huge pages"
std::string distance_label(const BenchmarkSummary& benchmark, const CaseSummary& result) {
  std::vector<std::string> parts{benchmark.info.name, result.facts.distance->text()};
  if (const auto line = result.find_axis(axis_name::kLine))
    parts.push_back(fmt::format("{} lines homed at the {}", *line, result[axis_name::kHome]));
  if (const auto pages = result.find_axis(axis_name::kPages)) {
    parts.push_back(*pages + " pages");
    parts.push_back(size_if_cached(result));
  }
  return join_present(parts);
}

void add_latencies_by_distance(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  std::map<std::string, Cases> classes;
  for (const CaseSummary& result : benchmark.cases) {
    if (result.facts.distance && result.has_positive(metric::kLatency))
      classes[distance_label(benchmark, result)].push_back(&result);
  }
  for (const auto& [label, cases] : classes) {
    std::vector<const MetricSummary*> latencies;
    for (const CaseSummary* result : cases) latencies.push_back(result->find(metric::kLatency));
    figures.push_back({label, label, benchmark.info.name, pooled(latencies), warnings_of(cases)});
  }
}

Figure bandwidth_figure(const BenchmarkSummary& benchmark, const CaseSummary& result,
                        const std::string& extent, MetricSummary bandwidth) {
  const std::string traffic = result.find_axis(axis_name::kOperation).value_or(benchmark.info.name);
  const std::string label = join_present({traffic + " bandwidth", extent, size_if_cached(result)});
  bandwidth.name = metric::kBandwidth.name;
  bandwidth.better = metric::kBandwidth.better;
  return {label, label, benchmark.info.name, std::move(bandwidth), result.warnings};
}

void add_total_bandwidths(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  Cases totals;
  for (const CaseSummary& result : benchmark.cases) {
    const bool all_at_once = result.find_axis(axis_name::kScope) == axis_name::kScopeAll;
    if (all_at_once && result.has_positive(metric::kBandwidth)) totals.push_back(&result);
  }
  const auto bandwidth_of = [](const CaseSummary* result) {
    return *result->median(metric::kBandwidth);
  };
  for (const Cases& group : group_by(totals, {axis_name::kOperation})) {
    const CaseSummary& best = *std::ranges::max(group, {}, bandwidth_of);
    figures.push_back(
        bandwidth_figure(benchmark, best, "whole machine", *best.find(metric::kBandwidth)));
    const std::vector<const MetricSummary*> sockets = best.members(metric::kBandwidthSocket);
    if (!sockets.empty())
      figures.push_back(bandwidth_figure(benchmark, best, "one socket", pooled(sockets)));
  }
}

void add_best_placements(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  for (const Contest& contest : contests(benchmark)) {
    const Ranking& ranking = contest.ranking;
    if (ranking.measured().empty() || !contest.is_judged()) continue;
    const Cases leaders = ranking.too_few() ? ranking.measured() : ranking.tied_for_best();
    const CaseSummary& best = *leaders.front();
    if (ranking.figure(best).better == Better::neither) continue;
    // Each machine may solve the same problem with its own threads and pages.
    std::vector<std::string> problem_axes;
    for (const auto& [axis, value] : best.axes) {
      if (axis != ranking.axis() && axis != axis_name::kThreads && axis != axis_name::kPages)
        problem_axes.push_back(axis);
    }
    const std::string& name = benchmark.info.name;
    figures.push_back(
        {.key = fmt::format("{} at its best, {}", name, describe_axes(best, problem_axes)),
         .label = contest.title + ", best placement",
         .benchmark = name,
         .metric = ranking.figure(best),
         .warnings = best.warnings,
         .detail = ranking.name(best)});
  }
}

void add_cases(const BenchmarkSummary& benchmark, const Cases& cases,
               std::vector<Figure>& figures) {
  const std::vector<std::string> axes = varying_axes(cases);
  for (const CaseSummary* result : cases) {
    const MetricSummary* main = benchmark.main_figure(*result);
    if (main == nullptr || main->estimate.median <= 0 || main->better == Better::neither) continue;
    const std::string scope = result->find_axis(axis_name::kScope).value_or("");
    figures.push_back(
        {.key = case_key(benchmark, *result),
         .label = join_present({benchmark.info.name, scope, describe_axes(*result, axes)}),
         .benchmark = benchmark.info.name,
         .metric = *main,
         .warnings = result->warnings,
         .bank = result->find_axis(axis_name::kBank)});
  }
}

}  // namespace

double Figure::loss(double value, double reference) const {
  const double rise = value / reference - 1;
  return metric.higher_is_better() ? -rise : rise;
}

std::string case_key(const BenchmarkSummary& benchmark, const CaseSummary& result) {
  return benchmark.info.name + '/' + result.name;
}

std::vector<Figure> case_figures(const Summary& summary) {
  std::vector<Figure> figures;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const Section& section : benchmark.info.sections)
      add_cases(benchmark, benchmark.in_section(section), figures);
  }
  return figures;
}

std::vector<Figure> machine_figures(const Summary& summary) {
  std::vector<Figure> figures;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    add_latencies_by_distance(benchmark, figures);
    add_total_bandwidths(benchmark, figures);
    add_best_placements(benchmark, figures);
  }
  return figures;
}

}  // namespace numagauge
