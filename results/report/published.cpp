#include "results/report/published.hpp"

#include <algorithm>

#include "results/records/presets_file.hpp"

namespace numagauge {
namespace {

std::optional<double> own_ratio(const BenchmarkSummary& benchmark, const TomlValue& entry) {
  const std::string metric = entry["metric"].text();
  const std::vector<std::string> wanted = split(entry["over"].text(), ',');
  std::optional<double> largest;
  for (const CaseSummary& one : benchmark.cases) {
    const bool matches = std::all_of(wanted.begin(), wanted.end(), [&](const std::string& pair) {
      return one[split(pair, '=').front()] == split(pair, '=').back();
    });
    const auto value = one.median(metric);
    if (!matches || !value || one.cache_resident) continue;
    if (!entry.has("under")) {
      largest = std::max(largest, value);
      continue;
    }
    Coordinates rival = one.axes;
    for (auto& [axis, text] : rival) text = axis == "placement" ? entry["under"].text() : text;
    for (const CaseSummary& other : benchmark.cases) {
      if (const auto divisor = other.axes == rival ? other.median(metric) : std::nullopt)
        largest = *value / *divisor;
    }
  }
  return largest;
}

}  // namespace

Table published_table(const Summary& summary) {
  Table table{{"ratio", "the 16-SRP prototype (another machine)", "this machine"}, {}};
  for (const TomlValue& entry : presets_file()["ratios"].list()) {
    const BenchmarkSummary* benchmark = summary.find(entry["benchmark"].text());
    if (const auto ours = benchmark == nullptr ? std::nullopt : own_ratio(*benchmark, entry)) {
      table.rows.push_back({entry["what"].text(),
                            fmt::format("{:.2f}", entry["published"].number()),
                            fmt::format("{:.2f}", *ours)});
    }
  }
  return table;
}

}  // namespace numagauge
