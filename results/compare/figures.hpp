// A run reduced to what can be set beside another's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

struct Figure {
  std::string key;    // figures of two runs are comparable if this is the same
  std::string label;  // for people
  std::string benchmark;
  MetricSummary metric;  // above zero, and with a direction
  Warnings warnings = {};
  std::optional<std::string> bank = {};  // if it is about one
  std::string detail = {};               // such as which placement was the best

  // How much worse a value is than `reference`, as a fraction of that; negative if it is better.
  double loss(double value, double reference) const;
};

// "latency/cluster=0/bank=1"
std::string case_key(const BenchmarkSummary& benchmark, const CaseSummary& result);
// Each case's main metric. Its key holds cluster and bank ids, so it is for runs of one topology.
std::vector<Figure> case_figures(const Summary& summary);
// Free of ids: latency by class of distance, bandwidth of a socket and of the machine, and each
// application under its best placement.
std::vector<Figure> machine_figures(const Summary& summary);

}  // namespace numagauge
