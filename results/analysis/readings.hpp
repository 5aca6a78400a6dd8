// What a chart shows, in words: the cache levels on a latency curve, the point where a rate stops
// rising, the best of a sweep.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/charts.hpp"

namespace numagauge {

// A label on one point of a chart.
struct Mark {
  std::size_t series = 0;
  std::size_t x = 0;
  std::string label;
};

struct Findings {
  std::vector<std::string> sentences;
  std::vector<Mark> marks;
};

Findings read_chart(const Chart& chart, Reading reading, const MetricName& metric);

}  // namespace numagauge
