#include "results/report/published.hpp"

#include <algorithm>

#include "results/records/presets_file.hpp"

namespace numagauge {
namespace {

// `wanted` is written like "kernel=naive,placement=one-bank". Every case matches an empty one.
bool lies_at(const CaseSummary& result, const std::string& wanted) {
  if (wanted.empty()) return true;
  return std::ranges::all_of(split(wanted, ','), [&](const std::string& pair) {
    const std::vector<std::string> axis_and_value = split(pair, '=');
    return result.find_axis(axis_and_value.front()) == axis_and_value.back();
  });
}

// The figure of the case that differs from `result` in its placement alone.
std::optional<double> under_placement(const BenchmarkSummary& benchmark, const CaseSummary& result,
                                      const std::string& placement, const MetricName& metric) {
  Coordinates wanted = result.axes;
  for (auto& [axis, value] : wanted) {
    if (axis == axis_name::kPlacement) value = placement;
  }
  for (const CaseSummary& other : benchmark.cases) {
    if (other.axes == wanted) return other.median(metric);
  }
  return std::nullopt;
}

// presets.toml explains the keys of an entry.
std::optional<double> own_ratio(const BenchmarkSummary& benchmark, const TomlValue& entry) {
  const MetricName metric = MetricName::stored(entry["metric"].text());
  const std::string wanted = entry["over"].text();
  std::optional<double> ratio;
  for (const CaseSummary& result : benchmark.cases) {
    const auto value = result.median(metric);
    // The prototype had no caches, so a set that fits ours says nothing beside it.
    if (!value || result.cache_resident || !lies_at(result, wanted)) continue;
    if (!entry.has("under")) {
      ratio = std::max(ratio, value);
      continue;
    }
    const auto divisor = under_placement(benchmark, result, entry["under"].text(), metric);
    if (divisor) ratio = *value / *divisor;
  }
  return ratio;
}

}  // namespace

Table published_table(const Summary& summary) {
  Table table{{"ratio", "the 16-SRP prototype (another machine)", "this machine"}, {}};
  for (const TomlValue& entry : presets_file()["ratios"].list()) {
    const BenchmarkSummary* benchmark = summary.find(entry["benchmark"].text());
    if (benchmark == nullptr) continue;
    const auto ours = own_ratio(*benchmark, entry);
    if (!ours) continue;
    table.rows.push_back({entry["what"].text(), fmt::format("{:.2f}", entry["published"].number()),
                          fmt::format("{:.2f}", *ours)});
  }
  return table;
}

}  // namespace numagauge
