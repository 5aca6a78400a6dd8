// A run reduced to what can be set beside another's.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

struct Figure {
  std::string key;    // figures of two runs are comparable if this is the same
  std::string label;  // for people
  std::string benchmark;
  std::string bank;  // if it is about one
  MetricSummary metric;
  std::string detail = {};  // such as which placement was the best
};

// Each case's main metric. Its key holds cluster and bank ids, so it is for runs of one topology.
std::vector<Figure> case_figures(const Summary& summary);
// Free of ids: latency by class of distance, bandwidth of a socket and of the machine, and each
// application under its best placement.
std::vector<Figure> machine_figures(const Summary& summary);

// The same for runs whose ids mean the same.
std::string topology_of(const MappingRecord& mapping);
// The hardware and its settings, by name.
Strings configuration_of(const Context& context);
// Sizes of memory differ by a little from boot to boot, and that is no difference.
bool same_setting(const std::string& name, const std::string& first, const std::string& second);

}  // namespace numagauge
