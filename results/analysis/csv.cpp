#include <algorithm>

#include "results/analysis/summary.hpp"

namespace numagauge {

std::string csv_text(const std::string& text) {
  const bool formula = !text.empty() &&
                       std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos &&
                       !to_number(text);
  std::string cell = formula ? "'" + text : text;
  // Spreadsheets in many countries split at semicolons.
  if (cell.find_first_of(",;\"\n\r\t") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string summary_csv(const Summary& summary) {
  std::vector<std::string> axes;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const AxisInfo& axis : benchmark.info.axes) {
      if (std::find(axes.begin(), axes.end(), axis.name) == axes.end()) axes.push_back(axis.name);
    }
  }
  std::string text = "benchmark,case,";
  for (const std::string& axis : axes) text += csv_text(axis) + ',';
  text += "metric,unit,median,ci_low,ci_high,samples,fidelity,cache_resident,status,reason\n";
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const CaseSummary& one : benchmark.cases) {
      std::string start = fmt::format("{},{},", csv_text(benchmark.info.name), csv_text(one.name));
      for (const std::string& axis : axes) start += csv_text(one[axis]) + ',';
      const std::string end = fmt::format("{},{},{},{}\n", one.fidelity, one.cache_resident,
                                          kStatusNames(one.status), csv_text(one.reason));
      if (one.metrics.empty())
        text += fmt::format("{}{},,,,,0,{}", start, benchmark.info.metric, end);
      for (const MetricSummary& metric : one.metrics) {
        const auto& interval = metric.estimate.interval;
        text += fmt::format(
            "{}{},{},{:.12g},{},{},{}", start, csv_text(metric.name), csv_text(metric.unit),
            metric.estimate.median,
            interval ? fmt::format("{:.12g},{:.12g}", interval->low, interval->high) : ",",
            metric.samples.size(), end);
      }
    }
  }
  return text;
}

}  // namespace numagauge
