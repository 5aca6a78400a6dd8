#include "results/compare/figures.hpp"

#include <algorithm>
#include <cmath>

#include "results/analysis/ranking.hpp"

namespace numagauge {
namespace {

Cases measured(const BenchmarkSummary& benchmark, const std::string& metric, const auto& wanted) {
  Cases cases;
  for (const CaseSummary& one : benchmark.cases) {
    if (one.median(metric).value_or(0) > 0 && wanted(one)) cases.push_back(&one);
  }
  return cases;
}

// Round by round, the median of several.
MetricSummary pooled(const std::vector<const MetricSummary*>& metrics) {
  std::map<int, std::vector<double>> by_round;
  for (const MetricSummary* metric : metrics) {
    for (std::size_t index = 0; index < metric->samples.size(); ++index)
      by_round[metric->rounds[index]].push_back(metric->samples[index]);
  }
  MetricSummary pool{metrics.front()->name, metrics.front()->unit};
  for (const auto& [round, values] : by_round) pool.samples.push_back(median(values));
  pool.estimate = estimate(pool.samples);
  return pool;
}

// Memory-sized sets are comparable whatever their size; those in cache only at the same.
std::string regime(const CaseSummary& one) {
  return one.cache_resident ? ", size=" + one["size"] : "";
}

void add_paths(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  std::map<std::string, std::vector<const MetricSummary*>> classes;
  for (const CaseSummary* one : measured(benchmark, "latency", [](const CaseSummary& c) {
         return c.facts.distance.has_value();
       })) {
    const std::string pages =
        (*one)["pages"].empty() ? "" : fmt::format(", {} pages{}", (*one)["pages"], regime(*one));
    classes[fmt::format("{}, {}{}", benchmark.info.name, one->facts.distance->text(), pages)]
        .push_back(one->find("latency"));
  }
  for (const auto& [label, metrics] : classes)
    figures.push_back({label, label, benchmark.info.name, "", pooled(metrics)});
}

void add_totals(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  const Cases cases = measured(benchmark, "bandwidth",
                               [](const CaseSummary& one) { return one["scope"] == "all"; });
  for (const Cases& group : group_by(cases, {"operation"})) {
    const CaseSummary& best = **std::max_element(group.begin(), group.end(), [](auto* a, auto* b) {
      return a->median("bandwidth") < b->median("bandwidth");
    });
    const auto add = [&](std::string_view what, const MetricSummary& metric) {
      const std::string label =
          fmt::format("{} bandwidth, {}{}", best["operation"], what, regime(best));
      figures.push_back({label, label, benchmark.info.name, "", metric});
      figures.back().metric.name = "bandwidth";
    };
    add("whole machine", *best.find("bandwidth"));
    std::vector<const MetricSummary*> sockets;
    for (const MetricSummary& metric : best.metrics) {
      if (metric.name.starts_with("bandwidth_socket_")) sockets.push_back(&metric);
    }
    if (!sockets.empty()) add("one socket", pooled(sockets));
  }
}

void add_best_placements(const BenchmarkSummary& benchmark, std::vector<Figure>& figures) {
  for (const Contest& contest : contests(benchmark)) {
    const Ranking& ranking = contest.ranking;
    if (ranking.measured().empty() || !ranking.cases().front()->facts.judged) continue;
    const CaseSummary& best =
        ranking.too_few() ? *ranking.measured().front() : *ranking.tied_for_best().front();
    std::vector<std::string> axes;
    for (const auto& [axis, value] : best.axes) {
      if (axis != ranking.axis() && axis != "threads" && axis != "pages") axes.push_back(axis);
    }
    figures.push_back(
        {fmt::format("{} at its best, {}", benchmark.info.name, describe_axes(best, axes)),
         contest.title + ", best placement", benchmark.info.name, "", *best.find(ranking.metric()),
         ranking.name(best)});
  }
}

}  // namespace

std::vector<Figure> case_figures(const Summary& summary) {
  std::vector<Figure> figures;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    const BenchmarkInfo& info = benchmark.info;
    for (const Section& section : info.sections) {
      const Cases cases = benchmark.in_section(section);
      const std::vector<std::string> axes = varying_axes(cases);
      for (const CaseSummary* one : cases) {
        const std::string& metric =
            one->find(info.metric) == nullptr ? benchmark.metric_of(section) : info.metric;
        if (one->median(metric).value_or(0) <= 0) continue;
        std::vector<std::string> words{info.name, (*one)["scope"], describe_axes(*one, axes)};
        std::erase(words, "");
        figures.push_back({info.name + "/" + one->name, join(words), info.name, (*one)["bank"],
                           *one->find(metric)});
      }
    }
  }
  return figures;
}

std::vector<Figure> machine_figures(const Summary& summary) {
  std::vector<Figure> figures;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    add_paths(benchmark, figures);
    add_totals(benchmark, figures);
    add_best_placements(benchmark, figures);
  }
  return figures;
}

std::string topology_of(const MappingRecord& mapping) {
  std::string text = mapping.layout;
  for (const ClusterRecord& cluster : mapping.clusters)
    text += fmt::format(" c{}:{}:{}", cluster.cpus.size(), cluster.bank, cluster.socket);
  for (const BankRecord& bank : mapping.banks) text += fmt::format(" b{}", bank.node);
  return text;
}

Strings configuration_of(const Context& context) {
  const MappingRecord& mapping = context.mapping;
  Strings facts = context.settings;
  facts.insert({{"processor", mapping.machine.model},
                {"layout", mapping.layout},
                {"sockets", std::to_string(mapping.machine.sockets)},
                {"cores", std::to_string(mapping.machine.cores)},
                {"cpus", std::to_string(mapping.machine.cpus)},
                {"memory nodes", std::to_string(mapping.machine.nodes)}});
  for (const BankRecord& bank : mapping.banks)
    facts[fmt::format("memory of node {}", bank.node)] = format_size(bank.bytes);
  return facts;
}

bool same_setting(const std::string& name, const std::string& first, const std::string& second) {
  if (first == second || !name.starts_with("memory of node")) return first == second;
  try {
    return std::abs(static_cast<double>(parse_size(first)) /
                        static_cast<double>(parse_size(second)) -
                    1) < 0.03;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace numagauge
