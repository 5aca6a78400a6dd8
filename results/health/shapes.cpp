#include "results/health/shapes.hpp"

#include <algorithm>
#include <cmath>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

// A curve has bent if latency rises by this factor beyond the knee, with hardly less bandwidth.
// Lowering it would take the scatter of a flat curve for a knee.
constexpr double kLeastRiseAfterKnee = 1.05;
constexpr double kLeastBandwidthAfterKnee = 0.9;
// Within a class, sorted latencies follow each other closely. Lowering this would split a mesh by
// the places of its cores.
constexpr double kLeastLeap = 1.25;
// Fewer pairs than this leave gaps by chance.
constexpr std::size_t kFewestPairsToSplit = 24;

// Even the smallest true class, that of SMT siblings, has a pair for each core, and so about the
// square root of all pairs. A group of under a quarter of that is a few stray samples.
bool is_stray(const std::vector<double>& group, std::size_t all_pairs) {
  return 4 * static_cast<double>(group.size()) < std::sqrt(static_cast<double>(all_pairs));
}

// Joins a group with the neighbour that it lies closer to.
void join_nearer_neighbour(std::vector<std::vector<double>>& groups, std::size_t index) {
  const auto leap_after = [&](std::size_t lower) {
    return groups[lower + 1].front() / groups[lower].back();
  };
  const bool joins_faster =
      index + 1 == groups.size() || (index > 0 && leap_after(index - 1) < leap_after(index));
  const auto lower = groups.begin() + static_cast<std::ptrdiff_t>(joins_faster ? index - 1 : index);
  lower->insert(lower->end(), (lower + 1)->begin(), (lower + 1)->end());
  groups.erase(lower + 1);
}

std::string class_label(const CaseSummary& pair, const std::vector<std::string>& other_axes) {
  const std::string span = pair.facts.distance ? pair.facts.distance->text() : "";
  return join_present({pair.find_axis("distance").value_or(span), describe_axes(pair, other_axes)});
}

}  // namespace

std::optional<std::size_t> find_knee(const std::vector<LoadPoint>& curve) {
  const auto knee = std::ranges::max_element(
      curve, {}, [](const LoadPoint& point) { return point.bandwidth / point.latency; });
  const auto lies_beyond = [&](const LoadPoint& point) {
    return point.latency >= kLeastRiseAfterKnee * knee->latency &&
           point.bandwidth >= kLeastBandwidthAfterKnee * knee->bandwidth;
  };
  if (std::ranges::none_of(curve, lies_beyond)) return std::nullopt;
  return knee - curve.begin();
}

std::vector<std::vector<double>> split_at_leaps(std::vector<double> latencies) {
  std::ranges::sort(latencies);
  std::vector<std::vector<double>> groups;
  for (const double latency : latencies) {
    if (groups.empty() || latency > kLeastLeap * groups.back().back()) groups.emplace_back();
    groups.back().push_back(latency);
  }
  while (groups.size() > 1) {
    const auto smallest = std::ranges::min_element(groups, {}, &std::vector<double>::size);
    if (!is_stray(*smallest, latencies.size())) break;
    join_nearer_neighbour(groups, smallest - groups.begin());
  }
  return groups;
}

std::vector<DistanceClass> distance_classes(const Cases& pairs) {
  Cases measured = pairs;
  std::erase_if(measured,
                [](const CaseSummary* pair) { return !pair->has_positive(metric::kLatency); });
  if (measured.empty()) return {};
  std::vector<std::string> other_axes = varying_axes(measured);
  for (const char* axis : {axis_name::kFrom, axis_name::kTo, "distance"})
    std::erase(other_axes, axis);
  std::map<std::string, Cases> by_label;
  for (const CaseSummary* pair : measured) by_label[class_label(*pair, other_axes)].push_back(pair);

  std::vector<DistanceClass> classes;
  for (const auto& [label, members] : by_label) {
    std::vector<double> latencies;
    for (const CaseSummary* pair : members) latencies.push_back(*pair->median(metric::kLatency));
    std::ranges::sort(latencies);
    std::vector<std::vector<double>> groups{latencies};
    if (members.size() >= kFewestPairsToSplit) groups = split_at_leaps(latencies);
    for (std::size_t index = 0; index < groups.size(); ++index) {
      const std::vector<double>& group = groups[index];
      const std::string part =
          groups.size() == 1 ? "" : fmt::format("group {} of {}", index + 1, groups.size());
      classes.push_back({join_present({label, part}),
                         median(group),
                         {group.front(), group.back()},
                         group.size(),
                         warnings_of(members)});
    }
  }
  std::ranges::sort(classes, {}, &DistanceClass::median_ns);
  return classes;
}

}  // namespace numagauge
