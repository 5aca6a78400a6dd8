// What a plot shows and what a column means, for a reader who has never run numagauge.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/charts.hpp"

namespace numagauge {

// What some charts of one shape show, which way is better, and what their marks mean. The same
// charts follow for each of the `further` metrics.
std::string describe_plots(const std::vector<Chart>& charts, const Section& section,
                           const MetricName& metric, const std::vector<MetricName>& further);
// "Slowdown: time under contention over time alone.", for each of the metrics that a case has.
std::string explain_metrics(const std::vector<MetricName>& metrics, const Cases& cases);

// "Idle latency." from "idle latency".
std::string as_sentence(std::string phrase);

}  // namespace numagauge
