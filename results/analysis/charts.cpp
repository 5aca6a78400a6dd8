#include "results/analysis/charts.hpp"

#include <algorithm>
#include <unordered_map>

namespace numagauge {
namespace {

// Removes and returns the first of the axes that has the role.
std::string take(std::vector<std::string>& axes, const BenchmarkInfo& info,
                 std::optional<AxisRole> role) {
  const auto found = std::find_if(axes.begin(), axes.end(), [&](const auto& axis) {
    return !role || info.role(axis) == *role;
  });
  if (found == axes.end()) return "";
  std::string axis = *found;
  axes.erase(found);
  return axis;
}

// A row or column axis spans a matrix only where it holds ids, not words such as "all".
std::string matrix_axis(const CaseSummary& one, const BenchmarkInfo& info, AxisRole role) {
  for (const auto& [axis, value] : one.axes) {
    if (info.role(axis) == role && to_integer(value)) return axis;
  }
  return "";
}

Chart choose_axes(const BenchmarkInfo& info, const Section& section, const Cases& cases,
                  std::vector<std::string>& rest) {
  Chart chart{.x_axis = section.x, .series_axis = section.series};
  if (section.x.empty()) {
    const std::string rows = matrix_axis(*cases.front(), info, AxisRole::row);
    const std::string columns = matrix_axis(*cases.front(), info, AxisRole::column);
    // One cell is no matrix.
    if (!rows.empty() && !columns.empty() && group_by(cases, {rows, columns}).size() > 1)
      chart = {.kind = ChartKind::matrix, .x_axis = columns, .series_axis = rows};
  }
  std::erase(rest, chart.x_axis);
  std::erase(rest, chart.series_axis);
  if (chart.kind == ChartKind::matrix) {
    // A further row axis, such as a core's cluster, follows from the first.
    take(rest, info, AxisRole::row);
    return chart;
  }
  using Wish = std::optional<AxisRole>;
  for (const Wish role : {Wish(AxisRole::scale), Wish(AxisRole::rival), Wish()}) {
    if (chart.x_axis.empty()) chart.x_axis = take(rest, info, role);
  }
  for (const Wish role : {Wish(AxisRole::rival), Wish()}) {
    if (chart.series_axis.empty()) chart.series_axis = take(rest, info, role);
  }
  if (chart.x_axis.empty() && !cases.front()->axes.empty())
    chart.x_axis = cases.front()->axes.front().first;
  const bool numeric =
      info.role(chart.x_axis) == AxisRole::scale && group_by(cases, {chart.x_axis}).size() > 2;
  if (numeric || !section.x_metric.empty()) chart.kind = ChartKind::curve;
  return chart;
}

void sort_by_value(std::vector<Cases>& groups, const std::string& axis) {
  std::stable_sort(groups.begin(), groups.end(), [&](const Cases& a, const Cases& b) {
    return scale_value((*a.front())[axis]).value_or(1e300) <
           scale_value((*b.front())[axis]).value_or(1e300);
  });
}

}  // namespace

std::optional<double> scale_value(const std::string& text) {
  if (const auto number = to_number(text)) return number;
  double product = 1;
  try {
    for (const std::string& factor : split(text, 'x'))
      product *= static_cast<double>(parse_size(factor));
  } catch (const InputError&) {
    return std::nullopt;
  }
  return product;
}

std::optional<std::string> Chart::unit(std::string_view metric) const {
  for (const Series& line : series) {
    for (const CaseSummary* cell : line.cells) {
      if (const MetricSummary* found = cell == nullptr ? nullptr : cell->find(metric))
        return found->unit;
    }
  }
  return std::nullopt;
}

std::vector<Chart> charts(const BenchmarkSummary& benchmark, const Section& section) {
  const Cases cases = benchmark.in_section(section);
  if (cases.empty()) return {};
  std::vector<std::string> facets = varying_axes(cases);
  if (section.is_one_contest(benchmark.rival_axis())) facets.clear();
  const Chart shape = choose_axes(benchmark.info, section, cases, facets);
  std::vector<Chart> all;
  for (const Cases& group : group_by(cases, facets)) {
    Chart& chart = all.emplace_back(shape);
    chart.facet = describe_axes(*group.front(), facets);
    std::vector<Cases> columns = group_by(group, {chart.x_axis});
    std::vector<Cases> rows = group_by(group, {chart.series_axis});
    if (chart.kind != ChartKind::bars) sort_by_value(columns, chart.x_axis);
    if (chart.kind == ChartKind::matrix) sort_by_value(rows, chart.series_axis);
    std::unordered_map<std::string, std::size_t> column_of;
    for (const Cases& column : columns) {
      chart.x_values.push_back((*column.front())[chart.x_axis]);
      column_of.emplace(chart.x_values.back(), column_of.size());
    }
    for (const Cases& row : rows) {
      Series& line = chart.series.emplace_back(
          Series{(*row.front())[chart.series_axis], Cases(columns.size())});
      for (const CaseSummary* one : row) line.cells[column_of.at((*one)[chart.x_axis])] = one;
    }
  }
  return all;
}

}  // namespace numagauge
