#include "results/report/terminal.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/readings.hpp"
#include "results/report/published.hpp"
#include "results/report/remarks.hpp"

namespace numagauge {
namespace {

// A matrix with more columns would fill many screens.
constexpr std::size_t kWidestGrid = 64;

// A grid has no room for intervals, so its title gives the widest. Empty if no cell has one.
std::string widest_interval(const Chart& chart, const MetricName& metric) {
  std::vector<double> reaches;
  for (const CaseSummary* result : chart.cases()) {
    if (!result->has_positive(metric)) continue;
    const Estimate& level = result->find(metric)->estimate;
    if (!level.interval) continue;
    reaches.push_back(1 - level.interval->low / level.median);
    reaches.push_back(level.interval->high / level.median - 1);
  }
  if (reaches.empty()) return "";
  return fmt::format("95% intervals within {:.1f}%", 100 * std::ranges::max(reaches));
}

std::string grid_text(const Chart& chart, const Section& section, const MetricName& metric) {
  // Times in seconds choose their prefix cell by cell. These units are the same in all.
  const std::optional<std::string> unit = chart.unit(metric);
  const bool fixed_unit = unit == metric::kLatency.unit || unit == metric::kBandwidth.unit;
  const UnitPlace unit_place = fixed_unit ? UnitPlace::in_title : UnitPlace::in_cells;
  const std::string subject = fixed_unit ? metric.text() + " in " + *unit : metric.text();
  const std::string title =
      join_present({join_present({subject, chart.facet}), widest_interval(chart, metric)}, "; ");
  const Table table = chart.kind == ChartKind::curve
                          ? grid_by_x(chart, section, metric, unit_place)
                          : grid_by_series(chart, section, metric, unit_place);
  return fmt::format("  {}\n{}\n", title, table.text());
}

std::string grids_text(const Chart& chart, const Section& section, const MetricName& metric) {
  if (chart.kind == ChartKind::matrix && chart.x_values.size() > kWidestGrid) {
    return fmt::format(
        "  {} by {} cells are too many to print; see the report's heat map, or summary.csv\n\n",
        chart.series.size(), chart.x_values.size());
  }
  std::string text = grid_text(chart, section, metric);
  for (const MetricName& further : section.also) {
    if (chart.unit(further)) text += grid_text(chart, section, further);
  }
  return text;
}

bool suits_grid(const Chart& chart, const Section& section) {
  if (chart.kind == ChartKind::matrix) return true;
  return chart.kind == ChartKind::curve && chart.series.size() > 1 && section.x_metric.empty();
}

std::string pivot_text(const BenchmarkSummary& benchmark, const Section& section,
                       const Chart& chart) {
  if (section.pivot.empty()) return "";
  return fmt::format("  {}\n{}\n", join_present({section.pivot, chart.facet}),
                     paper_table(benchmark, section, chart).text());
}

// With a blank line after them, if there are any.
std::string remarks_text(const std::vector<std::string>& remarks) {
  std::string text;
  for (const std::string& remark : remarks) text += remark_text(remark);
  return text.empty() ? "" : text + '\n';
}

std::string counters_text(const Cases& cases, const CounterRecord& counters) {
  const Table table = counter_table(cases, counters);
  if (table.rows.empty()) return "";
  return fmt::format("{}  {}\n\n", table.text(), wrap(counter_legend(counters), "  "));
}

// A section's figures are printed in one of three ways: as contests, as grids, or as one table.
std::string section_text(const BenchmarkSummary& benchmark, const Section& section,
                         const Context& context, RivalOrder order) {
  const Cases cases = benchmark.in_section(section);
  if (!any_measured(cases)) return "";
  const MetricName& metric = benchmark.metric_of(section);
  const std::string name = join_present({benchmark.info.name, section.title}, ": ");
  std::string text =
      wrap(fmt::format("{} ({})", name, common_ground(cases, context)), "    ") + '\n';

  const std::vector<Chart> all_charts = charts(benchmark, section);
  const bool read_as_curve =
      all_charts.front().kind == ChartKind::curve && section.reading != Reading::none;
  std::vector<Contest> rivalries;
  if (!read_as_curve) rivalries = contests(benchmark, section);
  const bool as_grids = rivalries.empty() && suits_grid(all_charts.front(), section);

  for (const Contest& contest : rivalries) {
    if (rivalries.size() > 1) text += fmt::format("  {}\n", contest.title);
    text += contest_table(contest.ranking, section, order).text() + '\n';
  }
  if (rivalries.empty() && !as_grids) text += case_table(cases, section, metric).text() + '\n';
  for (const Chart& chart : all_charts) {
    if (as_grids) text += grids_text(chart, section, metric);
    text += pivot_text(benchmark, section, chart);
    text += remarks_text(read_chart(chart, section.reading, metric).sentences);
  }
  text += remarks_text(explain_warnings(cases));
  return text + counters_text(cases, context.counters);
}

// A table aligns its later columns right, which suits figures but not the remarks after them.
Table with_last_column_left(Table table) {
  std::size_t width = 0;
  for (const Table::Row& row : table.rows) width = std::max(width, row.back().size());
  for (Table::Row& row : table.rows) row.back().resize(width, ' ');
  return table;
}

}  // namespace

std::string remark_text(const std::string& remark) {
  return fmt::format("  {}\n", wrap(remark, "    "));
}

std::string benchmark_text(const BenchmarkSummary& benchmark, const Context& context,
                           RivalOrder order) {
  std::string text;
  for (const Section& section : benchmark.info.sections)
    text += section_text(benchmark, section, context, order);
  std::vector<std::string> remarks;
  for (const std::string& note : benchmark.info.notes)
    remarks.push_back(fmt::format("{}: {}", benchmark.info.name, note));
  for (const std::string& line : explain_missing(benchmark)) remarks.push_back(line);
  return text + remarks_text(remarks);
}

std::string health_text(const Health& health) {
  std::string text = wrap("Machine: " + health.headline, "  ") + '\n';
  if (!health.figures.empty()) text += with_last_column_left(health_table(health)).text(SIZE_MAX);
  text += '\n';
  for (const MachineFinding& finding : health.findings) {
    text += remark_text(
        fmt::format("Finding ({}): {}", kMachineFindingNames(finding.kind), finding.text));
    text += remark_text("Remedy: " + finding.remedy) + '\n';
  }
  return text + remarks_text(health.notes);
}

std::string verdict_text(const Verdicts& verdicts) {
  if (verdicts.each.empty()) return "";
  std::string text = wrap(join_present({"Verdict:", verdicts.preamble}, " "), "  ") + '\n';
  for (const Verdict& verdict : verdicts.each)
    text += remark_text(verdict.subject + ": " + verdict.text);
  for (const HowTo& how : verdicts.how) {
    text += how.ends_in_command ? fmt::format("  {}\n", how.text) : remark_text(how.text);
    // A line break may lie within a quoted argument, so an indent would change the command.
    if (!how.script.empty()) text += fmt::format("\n{}\n\n", how.script);
  }
  return text;
}

}  // namespace numagauge
