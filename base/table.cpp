#include "base/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace numagauge {
namespace {

constexpr std::string_view kColumnGap = "  ";

using ColumnWidths = std::vector<std::size_t>;

// The columns from `first` up to `end`, which are printed together beside the labels.
struct ColumnBlock {
  std::size_t first = 0;
  std::size_t end = 0;
};

ColumnWidths column_widths(const std::vector<Table::Row>& lines) {
  ColumnWidths widths;
  for (const Table::Row& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t column = 0; column < line.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  return widths;
}

// A block takes as many columns as fit the page, and a column that fits nowhere has one to itself.
std::vector<ColumnBlock> split_into_blocks(const ColumnWidths& widths, std::size_t labels,
                                           std::size_t page_width) {
  std::size_t labels_width = 0;
  for (std::size_t column = 0; column < labels; ++column) {
    labels_width += kColumnGap.size() + widths[column];
  }
  std::vector<ColumnBlock> blocks{{labels, labels}};
  std::size_t used = labels_width;
  for (std::size_t column = labels; column < widths.size(); ++column) {
    const std::size_t needed = kColumnGap.size() + widths[column];
    if (used + needed > page_width && column > blocks.back().first) {
      blocks.push_back({column, column});
      used = labels_width;
    }
    blocks.back().end = column + 1;
    used += needed;
  }
  return blocks;
}

std::string format_table_line(Table::Row cells, const ColumnWidths& widths, std::size_t labels,
                              const ColumnBlock& block) {
  cells.resize(widths.size());
  std::string line;
  for (std::size_t column = 0; column < labels; ++column) {
    line += fmt::format("{}{:<{}}", kColumnGap, cells[column], widths[column]);
  }
  for (std::size_t column = block.first; column < block.end; ++column) {
    line += fmt::format("{}{:>{}}", kColumnGap, cells[column], widths[column]);
  }
  while (line.ends_with(' ')) line.pop_back();
  return line + '\n';
}

}  // namespace

std::string Table::text(std::size_t width) const {
  std::vector<Row> lines = rows;
  if (!header.empty()) lines.insert(lines.begin(), header);
  const ColumnWidths widths = column_widths(lines);
  const std::size_t label_columns = std::min(labels, widths.size());
  std::string text;
  for (const ColumnBlock& block : split_into_blocks(widths, label_columns, width)) {
    if (!text.empty()) text += '\n';
    for (const Row& line : lines) text += format_table_line(line, widths, label_columns, block);
  }
  return text;
}

}  // namespace numagauge
