#include "results/report/plot_data.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// With more members, a family is drawn as a heat map.
constexpr std::size_t kMostBarGroups = 8;

// A figure without an interval has no ends, so that nothing takes it for an exact one.
Json point_json(const Estimate& level) {
  Json point{{"y", level.median}};
  if (level.interval) {
    point["low"] = level.interval->low;
    point["high"] = level.interval->high;
  }
  if (const auto reach = interval_reach(level)) {
    point["reach"] = *reach;
    point["unsure"] = *reach > kUnsureReach;
  }
  return point;
}

Json series_json(const std::string& label, const Json& points) {
  return {{"label", label}, {"points", points}};
}

// Every key that plots.py reads, with the values of a chart that has nothing special.
Json plain_chart(const std::string& kind, const std::string& title) {
  return {{"type", "chart"},
          {"kind", kind},
          {"title", title},
          {"metric", ""},
          {"unit", ""},
          {"lower_is_better", false},
          {"x_axis", ""},
          {"x_title", ""},
          {"ideal", false},
          {"whiskers", Json::array({"ci_low", "ci_high"})},
          {"x_values", Json::array()},
          {"series_axis", ""},
          {"marks", Json::array()},
          {"series", Json::array()}};
}

// The knee's place among the cells of a curve of latency under load.
std::optional<std::size_t> knee_cell(const Series& series, const Section& section) {
  if (section.x_metric.empty()) return std::nullopt;
  std::vector<LoadPoint> curve;
  std::vector<std::size_t> places;
  for (std::size_t x = 0; x < series.cells.size(); ++x) {
    const CaseSummary* result = series.cells[x];
    if (result == nullptr || !result->has_positive(metric::kLatency)) continue;
    curve.push_back(
        {result->median(section.x_metric).value_or(0), *result->median(metric::kLatency)});
    places.push_back(x);
  }
  const std::optional<std::size_t> knee = find_knee(curve);
  if (!knee) return std::nullopt;
  return places[*knee];
}

// A point for each x value; null where the case or its figure is missing.
Json points_of(const Series& series, const Chart& chart, const Section& section,
               const MetricName& metric) {
  Json points = Json::array();
  for (std::size_t x = 0; x < series.cells.size(); ++x) {
    const CaseSummary* result = series.cells[x];
    const MetricSummary* figure = result == nullptr ? nullptr : result->find(metric);
    if (figure == nullptr) {
      points.push_back(nullptr);
      continue;
    }
    const std::optional<double> position = section.x_metric.empty()
                                               ? scale_value(chart.x_values[x])
                                               : result->median(section.x_metric);
    Json point = point_json(figure->estimate);
    point["x"] = position.value_or(x);
    points.push_back(std::move(point));
  }
  if (const auto knee = knee_cell(series, section)) points[*knee]["knee"] = true;
  return points;
}

// The same chart with its series and its x values exchanged.
Json transposed(const Json& chart) {
  Json turned = chart;
  turned["x_axis"] = chart.at("series_axis");
  turned["series_axis"] = chart.at("x_axis");
  turned["x_values"] = Json::array();
  for (const Json& series : chart.at("series")) turned["x_values"].push_back(series.at("label"));
  turned["series"] = Json::array();
  for (std::size_t x = 0; x < chart.at("x_values").size(); ++x) {
    Json points = Json::array();
    for (const Json& series : chart.at("series")) {
      const Json& of_series = series.at("points");
      points.push_back(x < of_series.size() ? of_series[x] : Json());
    }
    turned["series"].push_back(series_json(chart.at("x_values")[x], points));
  }
  return turned;
}

double as_percent_more(double ratio) { return 100 * (ratio - 1); }

}  // namespace

std::optional<double> interval_reach(const Estimate& level) {
  if (!level.interval || level.median <= 0) return std::nullopt;
  return std::max(level.median - level.interval->low, level.interval->high - level.median) /
         level.median;
}

bool has_knee(const Chart& chart, const Section& section) {
  return std::ranges::any_of(
      chart.series, [&](const Series& series) { return knee_cell(series, section).has_value(); });
}

Json chart_json(const Chart& chart, const Section& section, const MetricName& metric,
                const std::vector<Mark>& marks) {
  Json json = plain_chart(kChartKindNames(chart.kind), chart.facet);
  json["metric"] = metric.text();
  json["unit"] = chart.unit(metric).value_or("");
  json["lower_is_better"] = chart.direction(metric) == Better::lower;
  json["x_axis"] = chart.x_axis;
  json["x_values"] = chart.x_values;
  if (!section.x_metric.empty()) {
    json["x_title"] = fmt::format("achieved {} ({})", section.x_metric.text(),
                                  chart.unit(section.x_metric).value_or(""));
  }
  json["series_axis"] = chart.series_axis;
  for (const Series& series : chart.series)
    json["series"].push_back(series_json(series.label, points_of(series, chart, section, metric)));
  for (const Mark& mark : marks)
    json["marks"].push_back({{"series", mark.series}, {"x", mark.x}, {"label", mark.label}});
  json["ideal"] = metric == MetricName(metric::kSpeedup) && chart.x_axis == axis_name::kThreads;
  return json;
}

Json family_json(const Cases& cases, const MetricName& family, const std::string& title) {
  const std::vector<std::string> axes = varying_axes(cases);
  const std::string& name = family.text();
  Json all_series = Json::array();
  std::vector<const MetricSummary*> most_members;
  for (const CaseSummary* result : cases) {
    const std::vector<const MetricSummary*> members = result->members(family);
    if (members.empty()) continue;
    if (members.size() > most_members.size()) most_members = members;
    Json points = Json::array();
    for (const MetricSummary* member : members) points.push_back(point_json(member->estimate));
    const std::string label = axes.size() == 1 ? result->find_axis(axes.front()).value_or("")
                                               : describe_axes(*result, axes);
    all_series.push_back(series_json(label, points));
  }
  if (most_members.size() < 2) return nullptr;

  const ChartKind kind = most_members.size() > kMostBarGroups ? ChartKind::matrix : ChartKind::bars;
  Json json = plain_chart(kChartKindNames(kind), title);
  // A family's name ends in what its members are: items_cluster has a figure for each cluster.
  const std::size_t last_word = name.rfind('_');
  json["metric"] = name.substr(0, last_word);
  json["x_axis"] = name.substr(last_word + 1);
  json["unit"] = most_members.front()->unit;
  for (const MetricSummary* member : most_members)
    json["x_values"].push_back(member->name.substr(name.size() + 1));
  if (axes.size() == 1) json["series_axis"] = axes.front();
  json["series"] = all_series;
  json["lower_is_better"] = most_members.front()->better == Better::lower;
  // The bars of one case belong side by side, since the question is how alike they are.
  return kind == ChartKind::bars ? transposed(json) : json;
}

Json classes_json(const std::vector<DistanceClass>& classes, const std::string& title) {
  if (classes.size() < 2) return nullptr;
  Json json = plain_chart(kChartKindNames(ChartKind::bars), title);
  json["metric"] = metric::kLatency.name;
  json["unit"] = metric::kLatency.unit;
  json["x_axis"] = "distance";
  json["whiskers"] = Json::array({"least", "greatest"});
  Json points = Json::array();
  for (const DistanceClass& pairs : classes) {
    json["x_values"].push_back(pairs.label);
    points.push_back(point_json({pairs.median_ns, pairs.range}));
  }
  json["series"].push_back(series_json("", points));
  return json;
}

Json percent_changes_json(const std::vector<Change>& changes) {
  if (changes.empty()) return nullptr;
  Json json = plain_chart("changes", "");
  json["metric"] = "change";
  json["unit"] = "%";
  json["x_axis"] = "figure";
  Json points = Json::array();
  for (const Change& change : changes) {
    const Estimate& ratio = change.difference.ratio;
    Estimate percent{as_percent_more(ratio.median), std::nullopt};
    if (ratio.interval)
      percent.interval = {as_percent_more(ratio.interval->low),
                          as_percent_more(ratio.interval->high)};
    Json point = point_json(percent);
    point["outcome"] = kOutcomeNames(change.outcome());
    points.push_back(std::move(point));
    json["x_values"].push_back(change.figure.label);
  }
  json["series"].push_back(series_json("", points));
  return json;
}

Json hosts_json(const Figure& figure, const std::vector<HostFigure>& hosts) {
  Json json = plain_chart("hosts", figure.label);
  json["metric"] = figure.metric.name;
  json["unit"] = figure.metric.unit;
  json["x_axis"] = "host";
  Json points = Json::array();
  for (const HostFigure& host : hosts) {
    json["x_values"].push_back(host.host);
    points.push_back(point_json(host.level));
  }
  json["series"].push_back(series_json("", points));
  return json;
}

}  // namespace numagauge
