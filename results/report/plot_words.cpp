#include "results/report/plot_words.hpp"

#include <algorithm>
#include <array>

#include "results/analysis/format.hpp"
#include "results/report/plot_data.hpp"

namespace numagauge {
namespace {

// An axis that is not listed is called by its name.
std::string axis_noun(const std::string& axis) {
  static const Strings kNouns{{"access", "way of choosing banks"},
                              {"aggressors", "number of aggressors"},
                              {"assignment", "way of assigning channels"},
                              {"bank", "bank of memory"},
                              {"buffering", "kind of buffering"},
                              {"chains", "number of chains"},
                              {"chunk", "size of chunk"},
                              {"cluster", "cluster of cores"},
                              {"cores", "number of cores at work in a cluster"},
                              {"from", "CPU"},
                              {"home", "home of the line (whose node holds its memory)"},
                              {"line", "state of the cache line"},
                              {"miss-rate", "share of loads that miss"},
                              {"mix", "mix of reads and writes"},
                              {"pages", "size of page"},
                              {"pattern", "pattern of paths"},
                              {"reader", "reading cluster"},
                              {"size", "size of the data"},
                              {"stores", "kind of store"},
                              {"threads", "number of threads"},
                              {"to", "CPU"},
                              {"weights", "set of weights"},
                              {"writer", "writing cluster"}};
  return lookup(kNouns, axis).value_or(axis);
}

std::string metric_noun(const MetricName& metric) {
  if (metric == MetricName(metric::kNumaFactor)) return "NUMA factor";
  if (metric == MetricName(metric::kProgramScore)) return "program's own figure";
  return join(split(metric.text(), '_'), " ");
}

// Latency, bandwidth and time explain themselves, and hardware counters have a legend of their own.
std::string_view meaning_of(const MetricName& wanted) {
  using namespace metric;
  static constexpr std::array kMetrics{
      kAdditivity,     kAggressorBandwidth, kBreakEven,     kBudgetUsed, kDeviceBandwidth,
      kEfficiency,     kFirstPass,          kHugeFraction,  kImbalance,  kLatencyIfAdditive,
      kLatencyP99,     kLibraryShare,       kLocalFraction, kMigrations, kMoved,
      kNumaFactor,     kRelativeCost,       kSetup,         kSlowdown,   kSpeedup,
      kSteals,         kSymmetry,           kTimePerPage,   kVoxels,     kTraffic,
      kMissesInFlight, kWakerCost};
  for (const Metric& known : kMetrics) {
    if (wanted == MetricName(known)) return known.meaning;
  }
  return "";
}

std::string describe_shape(const Chart& chart, const Section& section, const std::string& figure) {
  const std::string x = axis_noun(chart.x_axis);
  const std::string series = axis_noun(chart.series_axis);
  if (chart.kind == ChartKind::matrix && x == series)
    return fmt::format("Each cell is the {} between two {}s", figure, x);
  if (chart.kind == ChartKind::matrix)
    return fmt::format("Each cell is the {} between a {} (row) and a {} (column)", figure, series,
                       x);
  const std::string colours = chart.series.size() > 1 ? ", with a colour for each " + series : "";
  if (!section.x_metric.empty()) {
    return fmt::format(
        "A curve shows the {} against the {} that was reached as the {} was varied{}", figure,
        metric_noun(section.x_metric), x, colours);
  }
  if (chart.kind == ChartKind::curve)
    return fmt::format("A curve shows how the {} changes with the {}{}", figure, x, colours);
  if (chart.x_axis.empty()) return fmt::format("The bars show the {} of each case", figure);
  if (chart.x_values.size() == 1)
    return fmt::format("The bars show the {} for each {}", figure, series);
  return fmt::format("The bars show the {} for each {}{}", figure, x, colours);
}

std::string which_is_better(const Chart& chart, const MetricName& metric) {
  const Better better = chart.direction(metric);
  if (better == Better::neither) return "";
  if (chart.kind == ChartKind::matrix) return "darker is worse";
  if (chart.kind == ChartKind::bars)
    return better == Better::lower ? "shorter is better" : "longer is better";
  return better == Better::lower ? "lower is better" : "higher is better";
}

// "the slowdown (time under contention over time alone)"
std::string with_meaning(const MetricName& metric) {
  return with_remark("the " + metric_noun(metric), std::string(meaning_of(metric)));
}

std::string describe_facets(const std::vector<Chart>& charts) {
  if (charts.size() < 2) return "";
  std::vector<std::string> nouns;
  for (const std::string& axis : charts.front().facet_axes) nouns.push_back(axis_noun(axis));
  return fmt::format("There is a plot for each {}.", join(nouns, " and each "));
}

std::string describe_further_plots(const std::vector<MetricName>& metrics) {
  if (metrics.empty()) return "";
  std::vector<std::string> phrases;
  for (const MetricName& metric : metrics) phrases.push_back(with_meaning(metric));
  return fmt::format("Further plots show {}.", join(phrases, " and "));
}

bool has_blank_cell(const Chart& chart, const MetricName& metric) {
  const auto measured = std::ranges::count_if(
      chart.cases(), [&](const CaseSummary* result) { return result->find(metric) != nullptr; });
  return static_cast<std::size_t>(measured) < chart.series.size() * chart.x_values.size();
}

// A heat map has no room for whiskers.
std::string describe_cell_intervals(const std::vector<Chart>& charts, const MetricName& metric) {
  std::vector<double> reaches;
  for (const Chart& chart : charts) {
    for (const CaseSummary* result : chart.cases()) {
      const MetricSummary* figure = result->find(metric);
      if (figure == nullptr) continue;
      if (const auto reach = interval_reach(figure->estimate)) reaches.push_back(*reach);
    }
  }
  if (reaches.empty())
    return "The cells have too few samples for intervals, so their uncertainty is unknown.";
  const double widest = std::ranges::max(reaches);
  const double widest_percent = 100 * widest;
  if (widest <= kUnsureReach)
    return fmt::format("Every cell's 95% interval lies within {:.1f}% of it.", widest_percent);
  return fmt::format(
      "A red corner marks each cell whose 95% interval reaches more than {:.0f}% from it; the "
      "widest reaches {:.0f}%.",
      100 * kUnsureReach, widest_percent);
}

}  // namespace

std::string describe_plots(const std::vector<Chart>& charts, const Section& section,
                           const MetricName& metric, const std::vector<MetricName>& further) {
  const Chart& first = charts.front();
  const std::string shape = describe_shape(first, section, metric_noun(metric));
  std::vector sentences{join_present({shape, which_is_better(first, metric)}, "; ") + '.'};
  sentences.push_back(explain_metrics({metric}, first.cases()));
  sentences.push_back(describe_facets(charts));
  if (first.kind == ChartKind::matrix) {
    const auto has_blank = [&](const Chart& chart) { return has_blank_cell(chart, metric); };
    if (std::ranges::any_of(charts, has_blank))
      sentences.emplace_back("A white cell was not measured.");
    sentences.push_back(describe_cell_intervals(charts, metric));
  }
  if (std::ranges::any_of(charts, [&](const Chart& chart) { return has_knee(chart, section); })) {
    sentences.emplace_back(
        "A ring marks the knee, beyond which latency grows faster than bandwidth does.");
  }
  sentences.push_back(describe_further_plots(further));
  return join_present(sentences, " ");
}

std::string explain_metrics(const std::vector<MetricName>& metrics, const Cases& cases) {
  std::vector<std::string> sentences;
  for (const MetricName& metric : metrics) {
    const auto has_it = [&](const CaseSummary* result) { return result->find(metric) != nullptr; };
    if (meaning_of(metric).empty() || std::ranges::none_of(cases, has_it)) continue;
    sentences.push_back(
        as_sentence(fmt::format("{}: {}", metric_noun(metric), meaning_of(metric))));
  }
  return join(sentences, " ");
}

std::string as_sentence(std::string phrase) {
  if (phrase.empty()) return "";
  return capitalised(std::move(phrase)) + '.';
}

}  // namespace numagauge
