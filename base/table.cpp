#include "base/table.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace numagauge {

std::string Table::text(std::size_t width) const {
  constexpr std::size_t kGap = 2;
  std::vector<Row> lines = rows;
  if (!header.empty()) lines.insert(lines.begin(), header);
  std::vector<std::size_t> widths;
  for (const Row& line : lines) {
    widths.resize(std::max(widths.size(), line.size()));
    for (std::size_t column = 0; column < line.size(); ++column) {
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  const std::size_t fixed = std::min(labels, widths.size());
  std::size_t label_width = 0;
  for (std::size_t column = 0; column < fixed; ++column) label_width += kGap + widths[column];

  std::string text;
  std::size_t first = fixed;
  do {
    std::size_t last = first;
    for (std::size_t used = label_width; last < widths.size(); ++last) {
      used += kGap + widths[last];
      if (used > width && last > first) break;
    }
    if (first > fixed) text += '\n';
    for (Row& line : lines) {
      line.resize(widths.size());
      std::string out;
      for (std::size_t column = 0; column < fixed; ++column) {
        out += fmt::format("  {:<{}}", line[column], widths[column]);
      }
      for (std::size_t column = first; column < last; ++column) {
        out += fmt::format("  {:>{}}", line[column], widths[column]);
      }
      text.append(out, 0, out.find_last_not_of(' ') + 1).append("\n");
    }
    first = last;
  } while (first < widths.size());
  return text;
}

}  // namespace numagauge
