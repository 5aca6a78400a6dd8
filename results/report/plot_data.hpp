// What report/plots.py needs to draw one chart.
#pragma once

#include "base/json_fwd.hpp"
#include "results/analysis/readings.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {

Json chart_json(const Chart& chart, const Section& section, const MetricName& metric,
                const std::vector<Mark>& marks = {});
// A family's members, as one chart of cases by member. Null for fewer than two members.
Json family_json(const Cases& cases, const MetricName& family, const std::string& title);

struct HostFigure {
  double median = 0;
  std::string host;

  auto operator<=>(const HostFigure&) const = default;
};
// One figure on each of a fleet's hosts, which must be in rising order.
Json hosts_json(const Figure& figure, const std::vector<HostFigure>& hosts);

}  // namespace numagauge
