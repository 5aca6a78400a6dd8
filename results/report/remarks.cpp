#include "results/report/remarks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

// More warned cases than this are counted and not named.
constexpr std::size_t kMostCasesNamed = 4;

bool is_of_one_socket(const std::string& counter) {
  return MetricName(metric::kMemoryBandwidthSocket).has_member(counter) ||
         MetricName(metric::kMemoryVolumeSocket).has_member(counter);
}

std::vector<Cases> missing_by_reason(const Cases& cases) {
  std::vector<Cases> groups;
  for (const CaseSummary* result : cases) {
    if (result->status == Status::ok && result->reason.empty()) continue;
    auto group = std::ranges::find_if(
        groups, [&](const Cases& known) { return known.front()->reason == result->reason; });
    if (group == groups.end()) group = groups.emplace(groups.end());
    group->push_back(result);
  }
  return groups;
}

// What sets some cases apart from all: "4 cases with pattern=opposite".
std::string which_cases(const Cases& some, const Cases& all) {
  std::vector<std::string> axes = varying_axes(all);
  for (const std::string& axis : varying_axes(some)) std::erase(axes, axis);
  const std::string count = some.size() > 1 ? count_of(some.size(), "case") : "";
  return join_present({count, describe_axes(*some.front(), axes)}, " with ");
}

std::string which_warned(const Cases& warned, const Cases& measured) {
  if (warned.size() == measured.size()) return measured.size() > 1 ? "every case" : "";
  if (warned.size() > kMostCasesNamed)
    return fmt::format("{} of {} cases; summary.csv names them", warned.size(), measured.size());
  const std::vector<std::string> axes = varying_axes(measured);
  std::vector<std::string> names;
  for (const CaseSummary* result : warned) names.push_back(describe_axes(*result, axes));
  return join(names, "; ");
}

}  // namespace

std::string common_ground(const Cases& cases, const Context& context) {
  const std::vector<std::string> varying = varying_axes(cases);
  std::vector<std::string> shared;
  for (const auto& [axis, value] : cases.front()->axes) {
    if (!is_among(axis, varying)) shared.push_back(fmt::format("{}={}", axis, value));
  }
  std::set<std::string> fidelities;
  for (const CaseSummary* result : cases) {
    if (result->status == Status::ok) fidelities.insert(kFidelityNames(result->fidelity));
  }
  // Fidelity says how a layout fits the machine, and another tool has no layouts.
  if (!fidelities.empty() && context.imported.empty())
    shared.push_back("fidelity " + join({fidelities.begin(), fidelities.end()}, " or "));
  if (std::ranges::all_of(cases, [](const CaseSummary* result) { return result->cache_resident; }))
    shared.emplace_back("cache-resident");
  return join(shared);
}

std::string counter_legend(const CounterRecord& counters) {
  std::map<std::string, std::vector<std::string>> by_remark;
  for (const auto& [counter, scope] : counters.scopes) {
    // What is said of the whole machine's figure holds for each socket's too.
    if (is_of_one_socket(counter)) continue;
    by_remark[scope].push_back(counter);
    if (const auto failure = lookup(counters.unreliable, counter))
      by_remark["unreliable, " + *failure].push_back(counter);
  }
  std::vector<std::string> sentences;
  for (const auto& [remark, names] : by_remark)
    sentences.push_back(fmt::format("{}: {}.", join(names), remark));
  return join(sentences, " ");
}

std::vector<std::string> explain_warnings(const Cases& cases) {
  Cases measured = cases;
  std::erase_if(measured, [](const CaseSummary* result) { return result->status != Status::ok; });
  std::vector<std::string> lines;
  for (const Warning warning : warnings_of(measured)) {
    const std::string which = which_warned(cases_with(warning, measured), measured);
    lines.push_back(fmt::format("Warning: {}: {}.", with_remark(kWarningNames(warning), which),
                                explain_warning(warning)));
  }
  return lines;
}

std::vector<std::string> explain_missing(const BenchmarkSummary& benchmark) {
  const Cases all = benchmark.all_cases();
  std::vector<std::string> lines;
  for (const Cases& group : missing_by_reason(all)) {
    const CaseSummary& first = *group.front();
    const std::string subject =
        benchmark.info.name + (first.status == Status::ok ? "" : ' ' + kStatusNames(first.status));
    lines.push_back(with_remark(subject, which_cases(group, all)) + ": " + first.reason);
  }
  return lines;
}

}  // namespace numagauge
