#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// One line, with its newline. Text that a spreadsheet would run as a formula gets an apostrophe.
std::string csv_line(const std::vector<std::string>& cells);
// With enough digits that nothing measurable is lost.
std::string csv_number(double value);

// A case's rows from the column `metric` on, and those columns' titles.
std::vector<std::vector<std::string>> figure_rows(const BenchmarkInfo& benchmark,
                                                  const CaseSummary& result);
std::vector<std::string> figure_columns();

// A row for each case and metric; docs/formats.md lists the columns.
std::string summary_csv(const Summary& summary);

}  // namespace numagauge
