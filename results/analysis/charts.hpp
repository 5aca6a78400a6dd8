// Arranges a section's cases as matrices, curves or bars, by the roles of their axes. The terminal
// and the report both draw from this, so a new benchmark needs no drawing code.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

enum class ChartKind { matrix, curve, bars };
inline const Names<ChartKind> kChartKindNames{"chart", {"matrix", "curve", "bars"}};

struct Series {
  std::string label;
  Cases cells;  // one for each of the chart's x values; null where there is no such case
};

struct Chart {
  ChartKind kind = ChartKind::bars;
  std::string facet;  // "pages=huge": what sets it apart from the section's other charts
  std::vector<std::string> facet_axes;
  std::string x_axis;       // empty if the cases have no axis at all
  std::string series_axis;  // empty if there is one series
  std::vector<std::string> x_values;
  std::vector<Series> series;  // a matrix's rows

  // All the cases that it shows, series by series.
  Cases cases() const;
  // The unit of a metric, or nothing if no case has it.
  std::optional<std::string> unit(const MetricName& metric) const;
  Better direction(const MetricName& metric) const;
};

std::vector<Chart> charts(const BenchmarkSummary& benchmark, const Section& section);
// An axis value as a number: "64KiB" in bytes, "512x512" as a product.
std::optional<double> scale_value(const std::string& text);

}  // namespace numagauge
