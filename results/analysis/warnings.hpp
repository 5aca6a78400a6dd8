// Which warnings a case carries, and their words.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

// Those that so many of a case's timed repetitions have that they may have moved its median.
Warnings lasting_warnings(const std::vector<const Repetition*>& repetitions);
// False without an interval.
bool is_too_wide_to_read(const Estimate& level);

Warnings warnings_of(const Cases& cases);
Cases cases_with(Warning warning, const Cases& cases);

// "disturbed, noisy"
std::string warning_words(const Warnings& warnings, std::string_view separator = ", ");
// What the warning means, and its remedy.
std::string_view explain_warning(Warning warning);

}  // namespace numagauge
