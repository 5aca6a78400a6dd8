// Finds a figure in what a program has printed.
#pragma once

#include <optional>
#include <string>

#include "launch/advise/number_text.hpp"

namespace numagauge {

// Throws InputError unless `pattern` is a regular expression.
void check_figure_pattern(const std::string& pattern);

// The number in the file's last line that matches: in the pattern's first group, or without a group
// in the whole match. A carriage return ends a line too, and colours are ignored. A missing file
// has none. Throws Error as read_number does.
std::optional<PrintedFigure> find_figure(const std::string& path, const std::string& pattern);

}  // namespace numagauge
