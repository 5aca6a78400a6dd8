#include "results/compare/acceptance.hpp"

#include <set>

#include "results/analysis/format.hpp"
#include "results/analysis/warnings.hpp"
#include "results/compare/configuration.hpp"
#include "results/compare/findings.hpp"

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

// The bound that lies within the value's interval, if one does.
std::optional<double> spanned_bound(const Limit& limit, const Host::Value& value) {
  for (const std::optional<double>& bound : {limit.least, limit.most}) {
    if (bound && value.low < *bound && *bound < value.high) return bound;
  }
  return std::nullopt;
}

class HostCheck {
 public:
  HostCheck(const Fleet& fleet, const Host& host)
      : fleet_(fleet), host_(host), failures_(host.faults) {
    if (!host.complete) gaps_.emplace_back("its run is unfinished");
  }

  void check_setting(const std::string& name, const std::string& wanted) {
    const Setting found = lookup(host_.configuration, name);
    if (!same_setting(name, found, wanted))
      failures_.push_back(fmt::format("{} is {}, not {}", name, found.value_or("absent"), wanted));
  }

  void check_limit(const Limit& limit) {
    const auto number = fleet_.figure_number(limit.figure);
    const Host::Value* value = number ? host_.find(*number) : nullptr;
    if (value == nullptr) {
      gaps_.push_back("it has no figure for " + limit.figure);
      return;
    }
    const Figure& figure = fleet_.figures()[*number].figure;
    if (const auto bound = broken_bound(limit, value->median)) {
      failures_.push_back(describe_against(figure, value->median, *bound));
      benchmarks_over_limit_.insert(figure.benchmark);
    }
    if (const auto bound = spanned_bound(limit, *value)) {
      const Estimate level{value->median, Interval{value->low, value->high}};
      doubts_.push_back(fmt::format("{}: its interval, {}, spans the limit of {}", figure.label,
                                    format_interval(level, figure.metric.unit),
                                    format_measure(*bound, figure.metric.unit)));
    }
  }

  Acceptance result() const {
    Acceptance acceptance{.host = host_.name, .broke_a_limit = !benchmarks_over_limit_.empty()};
    if (!failures_.empty()) {
      acceptance.outcome = Acceptance::Outcome::fail;
      acceptance.reasons = failures_;
    } else if (!gaps_.empty()) {
      acceptance.outcome = Acceptance::Outcome::missing;
      acceptance.reasons = gaps_;
    }
    for (const std::string& benchmark : benchmarks_over_limit_) {
      const Warnings& warnings = host_.warnings.at(benchmark);
      if (warnings.empty()) continue;
      acceptance.doubts.push_back(
          fmt::format("{} has warnings: {}", benchmark, warning_words(warnings)));
    }
    acceptance.doubts.insert(acceptance.doubts.end(), doubts_.begin(), doubts_.end());
    return acceptance;
  }

 private:
  const Fleet& fleet_;
  const Host& host_;
  std::vector<std::string> failures_;
  std::vector<std::string> gaps_;
  std::vector<std::string> doubts_;
  std::set<std::string> benchmarks_over_limit_;
};

Acceptance check_host(const Fleet& fleet, const Host& host, const Expectations& expected) {
  if (!host.absence.empty()) return {host.name, Acceptance::Outcome::missing, {host.absence}};
  HostCheck check(fleet, host);
  for (const auto& [name, wanted] : expected.configuration) check.check_setting(name, wanted);
  for (const Limit& limit : expected.limits) check.check_limit(limit);
  return check.result();
}

Acceptance judge_by_findings(const Host& host, const std::vector<Finding>& findings,
                             bool has_peers) {
  using enum Acceptance::Outcome;
  Acceptance acceptance{.host = host.name, .reasons = host.health_findings};
  bool has_failed = !host.health_findings.empty();
  for (const Finding& finding : findings) {
    if (finding.in_doubt) {
      acceptance.doubts.push_back(finding.reason());
      continue;
    }
    acceptance.reasons.push_back(finding.reason());
    if (finding.kind != Finding::Kind::missing) has_failed = true;
  }
  if (host.health == Health::Outcome::cannot_tell)
    acceptance.doubts.emplace_back("its run alone cannot tell whether it is healthy");
  if (has_failed) {
    acceptance.outcome = fail;
  } else if (!host.complete) {
    acceptance.outcome = missing;
  } else if (!has_peers && host.health != Health::Outcome::healthy) {
    acceptance.outcome = unchecked;
    acceptance.reasons.push_back(
        fmt::format("fewer than {} hosts have its processor and options; give limits with --expect",
                    kFewestHostsForNorm));
  }
  return acceptance;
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

std::vector<Acceptance> check_against_peers(const Fleet& fleet) {
  std::map<const Host*, std::vector<Finding>> findings;
  for (const Finding& finding : findings_of(fleet)) findings[finding.run].push_back(finding);
  std::set<const Host*> with_peers;
  for (const HostGroup& group : fleet.groups()) {
    if (group.hosts.size() >= kFewestHostsForNorm)
      with_peers.insert(group.hosts.begin(), group.hosts.end());
  }
  std::vector<Acceptance> outcomes;
  for (const Host& host : fleet.hosts())
    outcomes.push_back(judge_by_findings(host, findings[&host], with_peers.contains(&host)));
  return outcomes;
}

}  // namespace numagauge
