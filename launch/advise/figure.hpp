// Finds a figure in what a program has printed.
#pragma once

#include <optional>
#include <string>

namespace numagauge {

// Throws InputError unless `pattern` is a regular expression.
void check_figure_pattern(const std::string& pattern);

// The number in the file's last line that matches: in the pattern's first group, or without a group
// in the whole match. A missing file has none.
std::optional<double> find_figure(const std::string& path, const std::string& pattern);

}  // namespace numagauge
