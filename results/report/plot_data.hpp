// What report/plots.py needs to draw one chart.
#pragma once

#include "base/json_fwd.hpp"
#include "results/analysis/charts.hpp"
#include "results/compare/figures.hpp"

namespace numagauge {

Json chart_json(const Chart& chart, const Section& section, const std::string& metric);
// Metrics named FAMILY_0, FAMILY_1 and so on, as one chart of cases by member; null for fewer than
// two.
Json family_json(const Cases& cases, const std::string& family, const std::string& member_axis,
                 const std::string& title);
// One figure on each of a fleet's hosts, in rising order.
Json hosts_json(const Figure& figure, const std::vector<std::string>& hosts,
                const std::vector<double>& medians);

}  // namespace numagauge
