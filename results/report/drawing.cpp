#include "results/report/drawing.hpp"

#include <algorithm>
#include <map>

#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// Of n CPUs, the rows are all but the last, the columns all but the first, and no cell lies under
// the diagonal.
bool is_triangle_of_cpus(const Chart& chart) {
  const std::size_t rows = chart.series.size();
  if (chart.kind != ChartKind::matrix || chart.series_axis != axis_name::kFrom) return false;
  if (rows != chart.x_values.size()) return false;
  for (std::size_t row = 1; row < rows; ++row) {
    const Series& series = chart.series[row];
    if (series.label != chart.x_values[row - 1] || series.cells[row - 1] != nullptr) return false;
  }
  return true;
}

void sort_by_cluster(std::vector<std::string>& cpus, const MappingRecord& mapping) {
  std::map<std::string, int> cluster_of;
  for (const ClusterRecord& cluster : mapping.clusters) {
    for (const int cpu : cluster.cpus) cluster_of.emplace(std::to_string(cpu), cluster.id);
  }
  std::stable_sort(cpus.begin(), cpus.end(), [&](const std::string& one, const std::string& other) {
    return cluster_of[one] < cluster_of[other];
  });
}

}  // namespace

Drawing worth_drawing(const std::vector<Chart>& all, const MetricName& metric) {
  Drawing drawing;
  for (const Chart& chart : all) {
    Cases measured = chart.cases();
    std::erase_if(measured, [&](const CaseSummary* result) { return !result->median(metric); });
    if (measured.size() == 1) drawing.alone.push_back(measured.front());
    if (measured.size() > 1) drawing.charts.push_back(chart);
  }
  return drawing;
}

Chart bar_for_each(const Cases& cases) {
  const std::vector<std::string> axes = varying_axes(cases);
  Chart chart{.series = {{"", cases}}};
  if (axes.size() == 1) chart.x_axis = axes.front();
  for (const CaseSummary* result : cases) {
    chart.x_values.push_back(axes.size() == 1 ? result->find_axis(chart.x_axis).value_or("")
                                              : describe_axes(*result, axes));
  }
  return chart;
}

void complete_triangle(Chart& chart, const MappingRecord& mapping) {
  if (!is_triangle_of_cpus(chart)) return;
  std::vector<std::string> cpus = chart.x_values;
  cpus.insert(cpus.begin(), chart.series.front().label);
  sort_by_cluster(cpus, mapping);

  std::map<std::string, std::size_t> place_of;
  std::vector<Series> rows;
  for (const std::string& cpu : cpus) {
    place_of[cpu] = rows.size();
    rows.push_back({cpu, Cases(cpus.size())});
  }
  for (const CaseSummary* pair : chart.cases()) {
    const std::size_t from = place_of.at((*pair)[chart.series_axis]);
    const std::size_t to = place_of.at((*pair)[chart.x_axis]);
    rows[from].cells[to] = pair;
    rows[to].cells[from] = pair;
  }
  chart.x_values = std::move(cpus);
  chart.series = std::move(rows);
}

}  // namespace numagauge
