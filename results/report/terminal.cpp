#include "results/report/terminal.hpp"

#include <algorithm>

#include "results/analysis/readings.hpp"
#include "results/report/tables.hpp"

namespace numagauge {
namespace {

std::string in_own_words(const Section& section, const std::string& value) {
  return section.labels.contains(value) ? section.labels.at(value) : value;
}

// A line for each series, as in a matrix; `transposed` gives a line for each x value, as suits a
// curve.
Table grid(const Chart& chart, const Section& section, const std::string& metric, bool transposed,
           bool with_units) {
  const std::string corner = transposed ? fmt::format("{} \\ {}", chart.x_axis, chart.series_axis)
                                        : fmt::format("{} \\ {}", chart.series_axis, chart.x_axis);
  std::vector<Table::Row> lines{{corner}};
  for (const std::string& value : chart.x_values) lines[0].push_back(in_own_words(section, value));
  for (const Series& series : chart.series) {
    Table::Row& line = lines.emplace_back(Table::Row{in_own_words(section, series.label)});
    for (const CaseSummary* one : series.cells) {
      std::string text = one == nullptr ? "" : cell(*one, metric);
      if (!with_units) text.resize(std::min(text.find(' '), text.size()));
      line.push_back(one != nullptr && one->status != Status::ok ? kStatusNames(one->status)
                                                                 : text);
    }
  }
  if (transposed) {
    std::vector<Table::Row> turned(lines[0].size());
    for (const Table::Row& line : lines) {
      for (std::size_t column = 0; column < line.size(); ++column)
        turned[column].push_back(line[column]);
    }
    lines = turned;
  }
  return {lines.front(), {lines.begin() + 1, lines.end()}};
}

std::string widest_interval(const Chart& chart, const std::string& metric) {
  double widest = -1;
  for (const Series& series : chart.series) {
    for (const CaseSummary* one : series.cells) {
      const MetricSummary* found = one == nullptr ? nullptr : one->find(metric);
      if (found == nullptr || found->estimate.median <= 0) continue;
      if (const auto& interval = found->estimate.interval) {
        const double middle = found->estimate.median;
        widest = std::max({widest, 1 - interval->low / middle, interval->high / middle - 1});
      }
    }
  }
  return widest < 0 ? "" : fmt::format("; 95% intervals within {:.1f}%", 100 * widest);
}

std::string grids(const Chart& chart, const Section& section, const std::string& metric) {
  constexpr std::size_t kWidestGrid = 64;
  if (chart.kind == ChartKind::matrix && chart.x_values.size() > kWidestGrid) {
    return fmt::format(
        "  {} by {} cells are too many to print; see the report's heat map, or summary.csv\n\n",
        chart.series.size(), chart.x_values.size());
  }
  std::vector<std::string> metrics{metric};
  metrics.insert(metrics.end(), section.also.begin(), section.also.end());
  std::string text;
  for (const std::string& shown : metrics) {
    const auto unit = chart.unit(shown);
    if (!unit && shown != metric) continue;
    const bool in_title = unit == "ns" || unit == "GB/s";
    text +=
        fmt::format("  {}{}{}{}\n", shown, in_title ? " in " + unit.value_or("") : "",
                    chart.facet.empty() ? "" : ", " + chart.facet, widest_interval(chart, shown));
    text += grid(chart, section, shown, chart.kind == ChartKind::curve, !in_title).text() + '\n';
  }
  return text;
}

std::string section_text(const BenchmarkSummary& benchmark, const Section& section,
                         const Context& context, bool ranked) {
  const Cases cases = benchmark.in_section(section);
  if (!any_measured(cases)) return "";
  const std::string& metric = benchmark.metric_of(section);
  std::string text =
      wrap(fmt::format("{}{} ({})", benchmark.info.name,
                       section.title.empty() ? "" : ": " + section.title, common_ground(cases)),
           "    ") +
      '\n';
  const std::vector<Chart> arranged = charts(benchmark, section);
  const Chart& first = arranged.front();
  const bool sweep = first.kind == ChartKind::curve && section.reading != Reading::none;
  const std::vector<Contest> rivalries =
      sweep ? std::vector<Contest>{} : contests(benchmark, section);
  for (const Contest& contest : rivalries) {
    if (rivalries.size() > 1) text += fmt::format("  {}\n", contest.title);
    text += contest_table(contest.ranking, section, ranked).text() + '\n';
  }
  const bool as_grid =
      first.kind == ChartKind::matrix ||
      (first.kind == ChartKind::curve && first.series.size() > 1 && section.x_metric.empty());
  if (rivalries.empty() && !as_grid) text += case_table(cases, section, metric).text() + '\n';
  for (const Chart& chart : arranged) {
    if (rivalries.empty() && as_grid) text += grids(chart, section, metric);
    if (!section.pivot.empty()) {
      text +=
          fmt::format("  {}{}\n{}\n", section.pivot, chart.facet.empty() ? "" : ", " + chart.facet,
                      grid(chart, section, metric, false, true).text());
    }
    const Findings findings = read_chart(chart, section.reading, metric);
    for (const std::string& sentence : findings.sentences)
      text += fmt::format("  {}\n", wrap(sentence, "    "));
    if (!findings.sentences.empty()) text += '\n';
  }
  const Table counters = counter_table(cases, varying_axes(cases), context.counters);
  return counters.rows.empty() ? text
                               : fmt::format("{}{}  {}\n\n", text, counters.text(),
                                             wrap(counter_legend(context.counters), "  "));
}

}  // namespace

std::string benchmark_text(const BenchmarkSummary& benchmark, const Context& context, bool ranked) {
  std::string text;
  for (const Section& section : benchmark.info.sections)
    text += section_text(benchmark, section, context, ranked);
  std::string remarks;
  for (const std::string& note : benchmark.info.notes)
    remarks +=
        fmt::format("  {}\n", wrap(fmt::format("{}: {}", benchmark.info.name, note), "    "));
  for (const std::string& line : explain_missing(benchmark))
    remarks += fmt::format("  {}\n", wrap(line, "    "));
  return remarks.empty() ? text : text + remarks + '\n';
}

std::string verdict_text(const Verdicts& verdicts) {
  if (verdicts.each.empty()) return "";
  std::string text = wrap(std::string(trim("Verdict: " + verdicts.preamble)), "  ") + '\n';
  for (const Verdict& verdict : verdicts.each)
    text += fmt::format("  {}\n", wrap(verdict.subject + ": " + verdict.text, "    "));
  // A command is kept on one line, for copying.
  for (const std::string& how : verdicts.how)
    text += fmt::format("  {}\n", how.starts_with("The command") ? how : wrap(how, "    "));
  return text;
}

}  // namespace numagauge
