#include "results/report/published.hpp"

#include <algorithm>
#include <cmath>

#include "results/analysis/field.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/student.hpp"
#include "results/analysis/warnings.hpp"
#include "results/records/presets_file.hpp"
#include "results/report/tables.hpp"

namespace numagauge {
namespace {

// The thesis gives every speed-up against this placement.
constexpr const char* kThesisBaseline = "one-bank";

// `wanted` is written like "kernel=naive,placement=one-bank". Every case matches an empty one.
bool lies_at(const CaseSummary& result, const std::string& wanted) {
  if (wanted.empty()) return true;
  return std::ranges::all_of(split(wanted, ','), [&](const std::string& pair) {
    const std::vector<std::string> axis_and_value = split(pair, '=');
    return result.find_axis(axis_and_value.front()) == axis_and_value.back();
  });
}

// The thesis's speed-up and cycles for a case, had it run under this placement.
struct PublishedTime {
  double million_cycles = 0;
  double speed_up = 1;
};

std::optional<PublishedTime> published_time(const BenchmarkSummary& benchmark,
                                            const CaseSummary& result,
                                            const std::string& placement) {
  const TomlValue tables = presets_file()["million-cycles"];
  if (!tables.has(benchmark.info.name)) return std::nullopt;
  const TomlValue table = tables[benchmark.info.name];
  for (const std::string& place : table.keys()) {
    const TomlValue row = table[place];
    if (!lies_at(result, place) || !row.has(placement)) continue;
    const double cycles = row[placement].number();
    return PublishedTime{cycles, row[kThesisBaseline].number() / cycles};
  }
  return std::nullopt;
}

// The case that differs from `result` in its placement alone, or null.
const CaseSummary* under_placement(const BenchmarkSummary& benchmark, const CaseSummary& result,
                                   const std::string& placement) {
  Coordinates wanted = result.axes;
  for (auto& [axis, value] : wanted) {
    if (axis == axis_name::kPlacement) value = placement;
  }
  const auto found = std::ranges::find(benchmark.cases, wanted, &CaseInfo::axes);
  return found == benchmark.cases.end() ? nullptr : &*found;
}

struct RatioPair {
  double published = 0;
  Difference own;
  Warnings warnings;
  bool is_fair = true;
};

// The ranking is the verdict's own, so that the two never disagree.
std::optional<RatioPair> speed_up_of(const BenchmarkSummary& benchmark, const CaseSummary& baseline,
                                     const std::string& placement) {
  const CaseSummary* rival = under_placement(benchmark, baseline, placement);
  const auto published = published_time(benchmark, baseline, placement);
  if (rival == nullptr || !published) return std::nullopt;
  for (const Contest& contest : contests(benchmark)) {
    const Ranking& ranking = contest.ranking;
    const Cases& measured = ranking.measured();
    if (!is_among(&baseline, measured) || !is_among(rival, measured)) continue;
    return RatioPair{published->speed_up, ranking.gain(*rival, baseline),
                     warnings_of({&baseline, rival}), is_fair_pair(ranking, *rival, baseline)};
  }
  return std::nullopt;
}

// Student's test of whether positive ratios centre on 1. There must be two or more.
double p_of_being_one(const std::vector<double>& ratios) {
  const auto count = static_cast<double>(ratios.size());
  double mean = 0;
  for (const double ratio : ratios) mean += std::log(ratio) / count;
  if (mean == 0) return 1;
  double variance = 0;
  for (const double ratio : ratios) variance += std::pow(std::log(ratio) - mean, 2) / (count - 1);
  return student_p(mean / std::sqrt(variance / count), static_cast<int>(ratios.size()) - 1);
}

// For a metric that is a ratio itself. The largest of many lies above 1 by chance, so each
// candidate counts as a comparison. No rank test of nine samples could stand that for a large
// matrix, which is why this one is Student's.
Difference difference_from_one(const MetricSummary& ratio, std::size_t candidates) {
  const Estimate& level = ratio.estimate;
  if (!level.interval) return {.ratio = level, .evidence = Evidence::too_few};
  const double p = p_of_being_one(ratio.samples) * static_cast<double>(candidates);
  const bool excludes_one = level.interval->low > 1 || level.interval->high < 1;
  const bool is_real = p <= kAlpha && excludes_one && differs_by(level.median, kLeastGain);
  return {.ratio = level, .evidence = is_real ? Evidence::real : Evidence::none};
}

// presets.toml explains the keys of an entry.
std::optional<RatioPair> ratios_of(const BenchmarkSummary& benchmark, const TomlValue& entry) {
  const MetricName metric = MetricName::stored(entry["metric"].text());
  const std::string wanted = entry["over"].text();
  Cases candidates = benchmark.all_cases();
  // The prototype had no caches, so a set that fits ours says nothing beside it.
  std::erase_if(candidates, [&](const CaseSummary* result) {
    return !result->has_positive(metric) || result->cache_resident || !result->facts.judged ||
           !lies_at(*result, wanted);
  });
  if (candidates.empty()) return std::nullopt;
  if (entry.has("under")) return speed_up_of(benchmark, *candidates.back(), entry["under"].text());
  const CaseSummary& largest = *std::ranges::max(
      candidates, {}, [&](const CaseSummary* result) { return result->median(metric); });
  return RatioPair{entry["published"].number(),
                   difference_from_one(*largest.find(metric), candidates.size()), largest.warnings};
}

std::string own_ratio_text(const RatioPair& ratios) {
  if (ratios.own.evidence == Evidence::too_few) return "too few repetitions";
  if (ratios.own.evidence == Evidence::none) return "no difference found";
  if (!ratios.is_fair) return "treated differently";
  return format_measure(ratios.own.ratio.median, "ratio");
}

std::string published_cell(const BenchmarkSummary& benchmark, const CaseSummary* result) {
  if (result == nullptr) return "";
  const std::string placement = result->find_axis(axis_name::kPlacement).value_or("");
  const auto time = published_time(benchmark, *result, placement);
  if (!time) return "";
  const std::string speed_up =
      placement == kThesisBaseline ? "" : fmt::format("{:.2f}x", time->speed_up);
  return with_remark(fmt::format("{:.2f}", time->million_cycles), speed_up);
}

}  // namespace

Table published_table(const Summary& summary) {
  Table table{{"ratio", "the thesis", "this machine", "95% interval", "warnings"}, {}};
  for (const TomlValue& entry : presets_file()["ratios"].list()) {
    const BenchmarkSummary* benchmark = summary.find(entry["benchmark"].text());
    if (benchmark == nullptr) continue;
    const auto ratios = ratios_of(*benchmark, entry);
    if (!ratios) continue;
    table.rows.push_back({entry["what"].text(), format_measure(ratios->published, "ratio"),
                          own_ratio_text(*ratios), format_ratio_interval(ratios->own.ratio),
                          warning_words(ratios->warnings)});
  }
  return table;
}

Table paper_table(const BenchmarkSummary& benchmark, const Section& section, const Chart& chart) {
  const Table own =
      grid_by_series(chart, section, benchmark.metric_of(section), UnitPlace::in_cells);
  Table table{own.header, {}};
  for (std::size_t number = 0; number < chart.series.size(); ++number) {
    table.rows.push_back(own.rows[number]);
    Table::Row published{"  the thesis, in million cycles"};
    for (const CaseSummary* result : chart.series[number].cells)
      published.push_back(published_cell(benchmark, result));
    const auto empty_cells = static_cast<std::size_t>(std::ranges::count(published, ""));
    if (empty_cells < chart.x_values.size()) table.rows.push_back(published);
  }
  return table;
}

}  // namespace numagauge
