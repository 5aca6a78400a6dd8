#include "results/analysis/charts.hpp"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// Two points make bars, since a line between them would claim a trend.
constexpr std::size_t kFewestPointsOfCurve = 3;

// The axes that a chart has not yet put to use. Each combination of them gets a chart of its own.
class FreeAxes {
 public:
  FreeAxes(std::vector<std::string> axes, const BenchmarkInfo& benchmark)
      : axes_(std::move(axes)), benchmark_(benchmark) {}

  const std::vector<std::string>& left() const { return axes_; }
  void remove(const std::string& axis) { std::erase(axes_, axis); }

  std::optional<std::string> first_with(AxisRole role) const {
    for (const std::string& axis : axes_) {
      if (benchmark_.role(axis) == role) return axis;
    }
    return std::nullopt;
  }

  // Removes and returns an axis: by the order of the preferred roles, or else the first.
  std::optional<std::string> take(const std::vector<AxisRole>& preferred) {
    if (axes_.empty()) return std::nullopt;
    std::optional<std::string> chosen;
    for (const AxisRole role : preferred) {
      if (!chosen) chosen = first_with(role);
    }
    if (!chosen) chosen = axes_.front();
    remove(*chosen);
    return chosen;
  }

 private:
  std::vector<std::string> axes_;
  const BenchmarkInfo& benchmark_;
};

// A row or column axis spans a matrix only where it holds ids, not words such as "all".
std::optional<std::string> matrix_axis(const CaseSummary& result, const BenchmarkInfo& benchmark,
                                       AxisRole role) {
  for (const auto& [axis, value] : result.axes) {
    if (benchmark.role(axis) == role && to_integer(value)) return axis;
  }
  return std::nullopt;
}

std::optional<Chart> shape_as_matrix(const BenchmarkInfo& benchmark, const Cases& cases,
                                     FreeAxes& free_axes) {
  const auto rows = matrix_axis(*cases.front(), benchmark, AxisRole::row);
  const auto columns = matrix_axis(*cases.front(), benchmark, AxisRole::column);
  if (!rows || !columns) return std::nullopt;
  const bool one_cell = group_by(cases, {*rows, *columns}).size() == 1;
  if (one_cell) return std::nullopt;
  free_axes.remove(*rows);
  free_axes.remove(*columns);
  // A further row axis, such as a core's cluster, follows from the first.
  if (const auto implied = free_axes.first_with(AxisRole::row)) free_axes.remove(*implied);
  return Chart{.kind = ChartKind::matrix, .x_axis = *columns, .series_axis = *rows};
}

// A chart with its kind and axes, and no cases yet.
Chart choose_shape(const BenchmarkInfo& benchmark, const Section& section, const Cases& cases,
                   FreeAxes& free_axes) {
  if (section.x.empty()) {
    if (auto matrix = shape_as_matrix(benchmark, cases, free_axes)) return *matrix;
  }
  Chart chart{.x_axis = section.x, .series_axis = section.series};
  free_axes.remove(section.x);
  free_axes.remove(section.series);
  if (chart.x_axis.empty())
    chart.x_axis = free_axes.take({AxisRole::scale, AxisRole::rival}).value_or("");
  if (chart.series_axis.empty()) chart.series_axis = free_axes.take({AxisRole::rival}).value_or("");
  // A single case varies in nothing, and still needs a label.
  if (chart.x_axis.empty() && !cases.front()->axes.empty())
    chart.x_axis = cases.front()->axes.front().first;

  const bool is_sweep = benchmark.role(chart.x_axis) == AxisRole::scale &&
                        group_by(cases, {chart.x_axis}).size() >= kFewestPointsOfCurve;
  if (is_sweep || !section.x_metric.empty()) chart.kind = ChartKind::curve;
  return chart;
}

// A case without the axis is drawn without a label.
std::string label_on(const std::string& axis, const CaseSummary& result) {
  return result.find_axis(axis).value_or("");
}

// Values that are no numbers come last.
void sort_by_value(std::vector<Cases>& groups, const std::string& axis) {
  const auto value_of = [&](const Cases& group) {
    return scale_value(label_on(axis, *group.front())).value_or(std::numeric_limits<double>::max());
  };
  std::stable_sort(groups.begin(), groups.end(), [&](const Cases& first, const Cases& second) {
    return value_of(first) < value_of(second);
  });
}

void fill_chart(Chart& chart, const Cases& cases) {
  std::vector<Cases> columns = group_by(cases, {chart.x_axis});
  std::vector<Cases> rows = group_by(cases, {chart.series_axis});
  if (chart.kind != ChartKind::bars) sort_by_value(columns, chart.x_axis);
  if (chart.kind == ChartKind::matrix) sort_by_value(rows, chart.series_axis);

  std::unordered_map<std::string, std::size_t> column_numbers;
  for (const Cases& column : columns) {
    const std::string value = label_on(chart.x_axis, *column.front());
    column_numbers[value] = chart.x_values.size();
    chart.x_values.push_back(value);
  }
  for (const Cases& row : rows) {
    Series series{label_on(chart.series_axis, *row.front()), Cases(columns.size())};
    for (const CaseSummary* result : row)
      series.cells[column_numbers.at(label_on(chart.x_axis, *result))] = result;
    chart.series.push_back(std::move(series));
  }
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

Cases Chart::cases() const {
  Cases all;
  for (const Series& line : series) all.insert(all.end(), line.cells.begin(), line.cells.end());
  std::erase(all, nullptr);
  return all;
}

std::optional<std::string> Chart::unit(const MetricName& metric) const {
  for (const CaseSummary* result : cases()) {
    if (const MetricSummary* figure = result->find(metric)) return figure->unit;
  }
  return std::nullopt;
}

Better Chart::direction(const MetricName& metric) const {
  for (const CaseSummary* result : cases()) {
    if (const MetricSummary* figure = result->find(metric)) return figure->better;
  }
  return Better::neither;
}

std::vector<Chart> charts(const BenchmarkSummary& benchmark, const Section& section) {
  const Cases cases = benchmark.in_section(section);
  if (cases.empty()) return {};
  std::vector<std::string> axes;
  if (!benchmark.is_one_contest(section)) axes = varying_axes(cases);
  FreeAxes free_axes(axes, benchmark.info);
  const Chart shape = choose_shape(benchmark.info, section, cases, free_axes);

  std::vector<Chart> all;
  for (const Cases& group : group_by(cases, free_axes.left())) {
    Chart chart = shape;
    chart.facet = describe_axes(*group.front(), free_axes.left());
    chart.facet_axes = free_axes.left();
    fill_chart(chart, group);
    all.push_back(std::move(chart));
  }
  return all;
}

}  // namespace numagauge
