#include "results/analysis/grouping.hpp"

#include <algorithm>
#include <unordered_map>

namespace numagauge {

bool any_measured(const Cases& cases) {
  return std::ranges::any_of(
      cases, [](const CaseSummary* result) { return result->status == Status::ok; });
}

std::vector<std::string> varying_axes(const Cases& cases) {
  std::vector<std::string> axes;
  for (const CaseSummary* result : cases) {
    for (const auto& [axis, value] : result->axes) {
      if (!is_among(axis, axes)) axes.push_back(axis);
    }
  }
  const auto is_constant = [&](const std::string& axis) {
    const std::optional<std::string> first = cases.front()->find_axis(axis);
    return std::ranges::all_of(
        cases, [&](const CaseSummary* result) { return result->find_axis(axis) == first; });
  };
  std::erase_if(axes, is_constant);
  return axes;
}

std::vector<Cases> group_by(const Cases& cases, const std::vector<std::string>& axes) {
  std::vector<Cases> groups;
  std::unordered_map<std::string, std::size_t> group_numbers;
  for (const CaseSummary* result : cases) {
    const auto [entry, is_new] = group_numbers.emplace(describe_axes(*result, axes), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(result);
  }
  return groups;
}

std::string describe_axes(const CaseInfo& info, const std::vector<std::string>& axes) {
  std::vector<std::string> pairs;
  for (const std::string& axis : axes) {
    if (const auto value = info.find_axis(axis)) pairs.push_back(axis + '=' + *value);
  }
  return join(pairs);
}

}  // namespace numagauge
