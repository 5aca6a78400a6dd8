// Where the page departs from the charts that the terminal prints, to make them worth looking at.
#pragma once

#include <vector>

#include "results/analysis/charts.hpp"

namespace numagauge {

struct Drawing {
  std::vector<Chart> charts;
  // A picture of one figure compares nothing, so the cases of such charts are set apart.
  Cases alone;
};

Drawing worth_drawing(const std::vector<Chart>& all, const MetricName& metric);
// One chart with a bar for each case, labelled by what sets it apart.
Chart bar_for_each(const Cases& cases);

// A matrix of CPUs that holds each pair once becomes a whole square, in which the CPUs of a cluster
// stand together whatever their ids. Any other chart stays as it is.
void complete_triangle(Chart& chart, const MappingRecord& mapping);

}  // namespace numagauge
