// Shapes in raw figures: the knee of a loaded-latency curve, and the classes among many latencies.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

struct LoadPoint {
  double bandwidth = 0;
  double latency = 0;
};

// The knee is the point with the most bandwidth for each nanosecond of latency: beyond it, latency
// grows faster than bandwidth does. Gives its index, or nothing if the curve ends before it bends.
// The points may be in any order, and their latencies must be positive.
std::optional<std::size_t> find_knee(const std::vector<LoadPoint>& curve);

// Sorts positive latencies, and cuts the list wherever it leaps. The fastest class comes first.
std::vector<std::vector<double>> split_at_leaps(std::vector<double> latencies);

// Pairs of cores that lie alike, and take about as long to pass a cache line.
struct DistanceClass {
  std::string label;  // "other socket"
  double median_ns = 0;
  Interval range;  // from the fastest pair's median to the slowest's
  std::size_t pairs = 0;
  Warnings warnings = {};
};

// The classes among cases of `core-to-core`, fastest first. The topology gives them, and a class
// whose pairs fall into clearly separate groups is split further.
std::vector<DistanceClass> distance_classes(const Cases& pairs);

}  // namespace numagauge
