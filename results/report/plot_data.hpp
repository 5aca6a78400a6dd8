// What report/plots.py needs to draw one chart.
#pragma once

#include "base/json_fwd.hpp"
#include "results/analysis/readings.hpp"
#include "results/compare/changes.hpp"
#include "results/health/shapes.hpp"

namespace numagauge {

// A heat map marks a cell whose interval reaches further than this fraction from its median.
inline constexpr double kUnsureReach = 0.05;
// The larger of the two sides, as a fraction of the median. Nothing without an interval.
std::optional<double> interval_reach(const Estimate& level);

Json chart_json(const Chart& chart, const Section& section, const MetricName& metric,
                const std::vector<Mark>& marks = {});
// Whether the chart is of latency under load, and one of its curves bends.
bool has_knee(const Chart& chart, const Section& section);
// A family's members, as one chart of cases by member. Null for fewer than two members.
Json family_json(const Cases& cases, const MetricName& family, const std::string& title);
// A bar for each class. Null for fewer than two.
Json classes_json(const std::vector<DistanceClass>& classes, const std::string& title);
// Each figure's change in percent. Null for none.
Json percent_changes_json(const std::vector<Change>& changes);

struct HostFigure {
  Estimate level;
  std::string host;
};
// One figure on each of a fleet's hosts, which must be in rising order.
Json hosts_json(const Figure& figure, const std::vector<HostFigure>& hosts);

}  // namespace numagauge
