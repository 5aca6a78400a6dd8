#include "results/analysis/csv.hpp"

#include "results/analysis/grouping.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

using CsvCells = std::vector<std::string>;

std::string csv_cell(const std::string& text) {
  constexpr std::string_view kStartsFormula = "=+-@\t\r";
  // Spreadsheets in many countries split at semicolons.
  constexpr std::string_view kNeedsQuotes = ",;\"\n\r\t";
  const bool is_formula = text.find_first_of(kStartsFormula) == 0 && !to_number(text);
  std::string cell = is_formula ? "'" + text : text;
  if (cell.find_first_of(kNeedsQuotes) == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) {
    if (letter == '"') quoted += '"';
    quoted += letter;
  }
  return quoted + '"';
}

CsvCells axes_of_all_benchmarks(const Summary& summary) {
  CsvCells axes;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const AxisInfo& axis : benchmark.info.axes) {
      if (!is_among(axis.name, axes)) axes.push_back(axis.name);
    }
  }
  return axes;
}

CsvCells figure_cells(const MetricSummary& figure) {
  const auto& interval = figure.estimate.interval;
  return {figure.name,
          figure.unit,
          csv_number(figure.estimate.median),
          interval ? csv_number(interval->low) : "",
          interval ? csv_number(interval->high) : "",
          std::to_string(figure.samples.size())};
}

std::string line_of_parts(const std::vector<CsvCells>& parts) {
  CsvCells cells;
  for (const CsvCells& part : parts) cells.insert(cells.end(), part.begin(), part.end());
  return csv_line(cells);
}

CsvCells standing_cells(const CaseSummary& result, const std::string& reason) {
  return {kFidelityNames(result.fidelity), result.cache_resident ? "true" : "false",
          kStatusNames(result.status), reason, warning_words(result.warnings, ";")};
}

std::string case_lines(const BenchmarkInfo& benchmark, const CaseSummary& result,
                       const CsvCells& axes, const CounterRecord& counters) {
  CsvCells identity{benchmark.name, result.name};
  for (const std::string& axis : axes) identity.push_back(result.find_axis(axis).value_or(""));
  if (result.metrics.empty()) {
    const CsvCells no_figure{benchmark.metric.text(), "", "", "", "", "0"};
    return line_of_parts({identity, no_figure, standing_cells(result, result.reason)});
  }
  std::string lines;
  for (const MetricSummary& figure : result.metrics) {
    const std::optional<std::string> failure = lookup(counters.unreliable, figure.name);
    const std::string reason = failure ? "unreliable: " + *failure : result.reason;
    lines += line_of_parts({identity, figure_cells(figure), standing_cells(result, reason)});
  }
  return lines;
}

}  // namespace

std::string csv_line(const std::vector<std::string>& cells) {
  CsvCells escaped;
  for (const std::string& cell : cells) escaped.push_back(csv_cell(cell));
  return join(escaped, ",") + '\n';
}

std::string csv_number(double value) { return fmt::format("{:.12g}", value); }

std::vector<CsvCells> figure_rows(const BenchmarkInfo& benchmark, const CaseSummary& result) {
  std::vector<CsvCells> rows;
  for (const MetricSummary& figure : result.metrics) rows.push_back(figure_cells(figure));
  if (rows.empty()) rows.push_back({benchmark.metric.text(), "", "", "", "", "0"});
  const CsvCells standing{kFidelityNames(result.fidelity), result.cache_resident ? "true" : "false",
                          kStatusNames(result.status), result.reason,
                          warning_words(result.warnings, ";")};
  for (CsvCells& row : rows) row.insert(row.end(), standing.begin(), standing.end());
  return rows;
}

CsvCells figure_columns() {
  return {"metric",   "unit",           "median", "ci_low", "ci_high", "samples",
          "fidelity", "cache_resident", "status", "reason", "warnings"};
}

std::string summary_csv(const Summary& summary) {
  const CsvCells axes = axes_of_all_benchmarks(summary);
  std::string text = line_of_parts({CsvCells{"benchmark", "case"}, axes, figure_columns()});
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const CaseSummary& result : benchmark.cases)
      text += case_lines(benchmark.info, result, axes, summary.context.counters);
  }
  return text;
}

}  // namespace numagauge
