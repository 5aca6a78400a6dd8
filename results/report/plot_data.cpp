#include "results/report/plot_data.hpp"

#include "base/json.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// With more members, a family is drawn as a heat map.
constexpr std::size_t kMostBarGroups = 8;

Json point_json(const Estimate& level) {
  const Interval interval = level.interval_or_point();
  return {{"y", level.median}, {"low", interval.low}, {"high", interval.high}};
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
          {"x_axis", ""},
          {"x_title", ""},
          {"ideal", false},
          {"x_values", Json::array()},
          {"series_axis", ""},
          {"marks", Json::array()},
          {"series", Json::array()}};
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
  return points;
}

}  // namespace

Json chart_json(const Chart& chart, const Section& section, const MetricName& metric,
                const std::vector<Mark>& marks) {
  Json json = plain_chart(kChartKindNames(chart.kind), chart.facet);
  json["metric"] = metric.text();
  json["unit"] = chart.unit(metric).value_or("");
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
    points.push_back(point_json({host.median, std::nullopt}));
  }
  json["series"].push_back(series_json("", points));
  return json;
}

}  // namespace numagauge
