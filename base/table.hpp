// Aligned columns for the terminal.
#pragma once

#include <string>
#include <vector>

namespace numagauge {

struct Table {
  using Row = std::vector<std::string>;

  Row header;
  std::vector<Row> rows;
  std::size_t labels = 1;  // this many leading columns are aligned left, the others right

  // Columns that pass the terminal's width go on below, beside a repeat of the labels.
  std::string text(std::size_t width = 144) const;
};

}  // namespace numagauge
