#include "results/report/plot_data.hpp"

#include "base/json.hpp"

namespace numagauge {
namespace {

Json point_of(const Estimate& estimate) {
  const Interval interval = estimate.interval.value_or(Interval{estimate.median, estimate.median});
  return {{"y", estimate.median}, {"low", interval.low}, {"high", interval.high}};
}

}  // namespace

Json chart_json(const Chart& chart, const Section& section, const std::string& metric) {
  const bool by_metric = !section.x_metric.empty();
  Json series = Json::array();
  for (const Series& line : chart.series) {
    Json points = Json::array();
    for (std::size_t x = 0; x < line.cells.size(); ++x) {
      const MetricSummary* found = line.cells[x] == nullptr ? nullptr : line.cells[x]->find(metric);
      points.push_back(found == nullptr ? Json() : point_of(found->estimate));
      if (found != nullptr)
        points.back()["x"] =
            (by_metric ? line.cells[x]->median(section.x_metric) : scale_value(chart.x_values[x]))
                .value_or(x);
    }
    series.push_back({{"label", line.label}, {"points", points}});
  }
  return {{"type", "chart"},
          {"kind", kChartKindNames(chart.kind)},
          {"title", chart.facet},
          {"metric", metric},
          {"unit", chart.unit(metric).value_or("")},
          {"x_axis", chart.x_axis},
          {"x_values", chart.x_values},
          {"x_title", by_metric ? fmt::format("achieved {} ({})", section.x_metric,
                                              chart.unit(section.x_metric).value_or(""))
                                : ""},
          {"series_axis", chart.series_axis},
          {"series", series},
          {"marks", Json::array()},
          {"ideal", metric == "speedup" && chart.x_axis == "threads"}};
}

Json family_json(const Cases& cases, const std::string& family, const std::string& member_axis,
                 const std::string& title) {
  const std::vector<std::string> axes = varying_axes(cases);
  std::vector<std::string> members;
  Json series = Json::array();
  std::string unit;
  for (const CaseSummary* one : cases) {
    Json points = Json::array();
    for (const MetricSummary& metric : one->metrics) {
      if (!metric.name.starts_with(family + "_")) continue;
      if (members.size() == points.size()) members.push_back(metric.name.substr(family.size() + 1));
      points.push_back(point_of(metric.estimate));
      unit = metric.unit;
    }
    if (!points.empty())
      series.push_back(
          {{"label", axes.size() == 1 ? (*one)[axes.front()] : describe_axes(*one, axes)},
           {"points", points}});
  }
  if (members.size() < 2) return nullptr;
  return {{"type", "chart"},
          {"kind", members.size() > 8 ? "matrix" : "bars"},
          {"title", title},
          {"metric", family.substr(0, family.rfind('_'))},
          {"unit", unit},
          {"x_axis", member_axis},
          {"x_values", members},
          {"x_title", ""},
          {"series_axis", axes.size() == 1 ? axes.front() : ""},
          {"series", series},
          {"marks", Json::array()},
          {"ideal", false}};
}

Json hosts_json(const Figure& figure, const std::vector<std::string>& hosts,
                const std::vector<double>& medians) {
  Json points = Json::array();
  for (const double value : medians) points.push_back(point_of({value, std::nullopt}));
  return {{"type", "chart"},
          {"kind", "hosts"},
          {"title", figure.label},
          {"metric", figure.metric.name},
          {"unit", figure.metric.unit},
          {"x_axis", "host"},
          {"x_values", hosts},
          {"series_axis", ""},
          {"series", {{{"label", ""}, {"points", points}}}}};
}

}  // namespace numagauge
