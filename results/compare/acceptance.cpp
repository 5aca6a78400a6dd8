#include "results/compare/acceptance.hpp"

#include <set>

#include "results/analysis/format.hpp"
#include "results/compare/configuration.hpp"

namespace numagauge {
namespace {

// Limits are written with six digits and a host's figures kept as floats. Without this slack, a run
// could fail its own limits at a margin of 0.
constexpr double kRoundingSlack = 1e-5;

// The bound that the value breaks, if it breaks one.
std::optional<double> broken_bound(const Limit& limit, double value) {
  if (limit.least && value < *limit.least * (1 - kRoundingSlack)) return limit.least;
  if (limit.most && value > *limit.most * (1 + kRoundingSlack)) return limit.most;
  return std::nullopt;
}

// "latency, bank=1: 160 ns is over the limit of 150 ns"
std::string describe_against(const Figure& figure, double value, double bound) {
  const std::string& unit = figure.metric.unit;
  return fmt::format("{}: {} is {} the limit of {}", figure.label, format_measure(value, unit),
                     value < bound ? "under" : "over", format_measure(bound, unit));
}

Acceptance check_host(const Fleet& fleet, const Host& host, const Expectations& expected) {
  if (!host.absence.empty()) return {host.name, Acceptance::Outcome::missing, {host.absence}};
  std::vector<std::string> failures = host.faults;
  for (const auto& [name, wanted] : expected.configuration) {
    const Setting found = lookup(host.configuration, name);
    if (!same_setting(name, found, wanted))
      failures.push_back(fmt::format("{} is {}, not {}", name, found.value_or("absent"), wanted));
  }
  std::vector<std::string> gaps;
  if (!host.complete) gaps.emplace_back("its run is unfinished");
  for (const Limit& limit : expected.limits) {
    const auto number = fleet.figure_number(limit.figure);
    const Host::Value* value = number ? host.find(*number) : nullptr;
    if (value == nullptr) {
      gaps.push_back("it has no figure for " + limit.figure);
      continue;
    }
    const Figure& figure = fleet.figures()[*number].figure;
    if (const auto bound = broken_bound(limit, value->median))
      failures.push_back(describe_against(figure, value->median, *bound));
  }
  if (!failures.empty()) return {host.name, Acceptance::Outcome::fail, failures};
  if (!gaps.empty()) return {host.name, Acceptance::Outcome::missing, gaps};
  return {host.name, Acceptance::Outcome::pass, {}};
}

}  // namespace

std::vector<Acceptance> check_fleet(const Fleet& fleet, const Expectations& expected) {
  std::vector<Acceptance> outcomes;
  std::set<std::string> seen;
  for (const Host& host : fleet.hosts()) {
    outcomes.push_back(check_host(fleet, host, expected));
    seen.insert(host.name);
  }
  for (const std::string& name : expected.hosts) {
    if (seen.contains(name)) continue;
    seen.insert(name);
    outcomes.push_back({name, Acceptance::Outcome::missing, {"no folder holds a run of it"}});
  }
  return outcomes;
}

}  // namespace numagauge
