#include "results/compare/fleet_csv.hpp"

#include <algorithm>

#include "results/analysis/csv.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// An application's size may be a count, such as 4096x4096 pixels. It gets a column of its own, so
// that `size` is always a number of bytes.
constexpr const char* kShapeColumn = "shape";

// Runs store a size with its unit, as in "64KiB".
std::optional<Bytes> bytes_in(const std::string& value) {
  if (!value.ends_with('B')) return std::nullopt;
  try {
    return parse_size(value);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void FleetCsv::add(const Summary& run) {
  std::vector<CaseRows>& cases = runs_.emplace_back();
  for (const BenchmarkSummary& benchmark : run.benchmarks) {
    for (const CaseSummary& result : benchmark.cases) {
      CaseRows rows{benchmark.info.name, result.name, result.axes};
      for (auto& [axis, value] : rows.axes) {
        const bool is_bytes = bytes_in(value).has_value();
        if (axis == axis_name::kSize && !is_bytes) axis = kShapeColumn;
        if (!is_among(axis, axes_)) axes_.push_back(axis);
        if (!is_bytes) axes_of_other_than_bytes_.insert(axis);
      }
      for (const std::vector<std::string>& cells : figure_rows(benchmark.info, result))
        rows.line_ends.push_back(csv_line(cells));
      cases.push_back(std::move(rows));
    }
  }
}

std::string FleetCsv::lines_of(const CaseRows& rows, std::vector<std::string> cells) const {
  cells.push_back(rows.benchmark);
  cells.push_back(rows.name);
  for (const std::string& axis : axes_) {
    const std::string value = lookup(rows.axes, axis).value_or("");
    const std::optional<Bytes> bytes = bytes_in(value);
    const bool as_number = bytes && !axes_of_other_than_bytes_.contains(axis);
    cells.push_back(as_number ? std::to_string(*bytes) : value);
  }
  std::string start = csv_line(cells);
  start.back() = ',';
  std::string lines;
  for (const std::string& end : rows.line_ends) lines += start + end;
  return lines;
}

std::string FleetCsv::text(const Fleet& fleet, const std::vector<Acceptance>& outcomes) const {
  const std::vector<std::string> last_columns = figure_columns();
  std::vector<std::string> header{"host", "outcome", "folder", "benchmark", "case"};
  header.insert(header.end(), axes_.begin(), axes_.end());
  header.insert(header.end(), last_columns.begin(), last_columns.end());
  const auto reason_column = std::ranges::find(header, "reason") - header.begin();

  std::string text = csv_line(header);
  auto run = runs_.begin();
  for (std::size_t number = 0; number < outcomes.size(); ++number) {
    const Acceptance& acceptance = outcomes[number];
    const Host* host = number < fleet.hosts().size() ? &fleet.hosts()[number] : nullptr;
    std::vector<std::string> cells{acceptance.host, kAcceptanceNames(acceptance.outcome),
                                   host == nullptr ? "" : host->folder};
    if (host != nullptr && host->absence.empty()) {
      for (const CaseRows& rows : *run) text += lines_of(rows, cells);
      ++run;
    } else {
      cells.resize(header.size());
      cells[reason_column] = join(acceptance.reasons, "; ");
      text += csv_line(cells);
    }
  }
  return text;
}

}  // namespace numagauge
