// Sorting cases by what they have in common.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge {

bool any_measured(const Cases& cases);
// The axes on which these cases differ, in their order.
std::vector<std::string> varying_axes(const Cases& cases);
// Groups the cases that agree on the given axes, in order of appearance.
std::vector<Cases> group_by(const Cases& cases, const std::vector<std::string>& axes);
// "kernel=simd, fetch=direct". Axes that the case lacks are left out.
std::string describe_axes(const CaseInfo& info, const std::vector<std::string>& axes);

template <typename Range, typename Value>
bool is_among(const Value& value, const Range& range) {
  for (const auto& element : range) {
    if (element == value) return true;
  }
  return false;
}

}  // namespace numagauge
