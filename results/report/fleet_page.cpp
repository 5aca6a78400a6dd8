#include "results/report/fleet_page.hpp"

#include <algorithm>
#include <set>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/compare/findings.hpp"
#include "results/report/blocks.hpp"
#include "results/report/plot_data.hpp"

namespace numagauge {
namespace {

// Beyond these, a plot adds little to the findings in words.
constexpr std::size_t kMostOutlierPlots = 6;

// "24 hosts: 2 FAIL, 22 PASS."
std::string count_outcomes(const std::vector<Acceptance>& outcomes) {
  using enum Acceptance::Outcome;
  std::vector<std::string> counts;
  for (const Acceptance::Outcome outcome : {fail, missing, unchecked, pass}) {
    const auto count = std::ranges::count(outcomes, outcome, &Acceptance::outcome);
    if (count > 0) counts.push_back(fmt::format("{} {}", count, kAcceptanceNames(outcome)));
  }
  return fmt::format("{}: {}.", count_of(outcomes.size(), "host"), join(counts));
}

// Those that need attention come first, and all that passed beyond doubt share the last row.
std::vector<Acceptance> rows_by_urgency(const std::vector<Acceptance>& outcomes) {
  using enum Acceptance::Outcome;
  std::vector<Acceptance> rows;
  std::vector<std::string> passed;
  for (const Acceptance::Outcome outcome : {fail, missing, unchecked, pass}) {
    for (const Acceptance& host : outcomes) {
      if (host.outcome != outcome) continue;
      if (outcome == pass && host.doubts.empty()) {
        passed.push_back(host.host);
      } else {
        rows.push_back(host);
      }
    }
  }
  if (passed.size() == 1) rows.push_back({passed.front(), pass, {}});
  if (passed.size() > 1) rows.push_back({count_of(passed.size(), "host"), pass, {join(passed)}});
  return rows;
}

void add_outcomes(Blocks& blocks, const std::vector<Acceptance>& outcomes,
                  const std::string& rule) {
  blocks.verdict({.preamble = count_outcomes(outcomes)});
  blocks.hosts(rows_by_urgency(outcomes));
  blocks.small_print(rule);
}

// Limits know nothing of a host's peers, nor of its own verdict.
void add_other_findings(Blocks& blocks, const Fleet& fleet, const std::vector<Finding>& findings) {
  std::vector<std::string> lines;
  for (const Finding& finding : findings) lines.push_back(finding.text);
  for (const Host& host : fleet.hosts()) {
    for (const std::string& text : host.health_findings) lines.push_back(host.name + ": " + text);
  }
  if (lines.empty()) return;
  blocks.heading("Findings apart from the limits");
  blocks.list(lines);
}

std::vector<HostFigure> in_rising_order(const HostGroup& group, std::uint32_t figure) {
  std::vector<HostFigure> hosts;
  for (const Host* host : group.hosts) {
    const Host::Value* value = host->find(figure);
    if (value == nullptr) continue;
    Estimate level{value->median, std::nullopt};
    if (value->low < value->high) level.interval = {value->low, value->high};
    hosts.push_back({level, host->name});
  }
  std::stable_sort(hosts.begin(), hosts.end(), [](const HostFigure& one, const HostFigure& other) {
    return one.level.median < other.level.median;
  });
  return hosts;
}

Table::Row spread_row(const Figure& figure, const std::vector<HostFigure>& hosts) {
  const std::string& unit = figure.metric.unit;
  const auto with_host = [&](const HostFigure& end) {
    return with_remark(format_measure(end.level.median, unit), end.host);
  };
  std::vector<double> medians;
  for (const HostFigure& host : hosts) medians.push_back(host.level.median);
  return {figure.label, with_host(hosts.front()), format_measure(median(medians), unit),
          with_host(hosts.back())};
}

// Those in which the group's outliers stand out, and then all that are free of ids. The others are
// too many to show.
std::vector<std::uint32_t> figures_to_show(const Fleet& fleet, const HostGroup& group,
                                           const std::vector<Finding>& findings) {
  std::vector<std::uint32_t> numbers;
  // A host that is slow throughout has a finding for each bank, and one plot shows them all.
  std::set<std::pair<const Host*, std::string>> hosts_and_benchmarks;
  for (const Finding& finding : findings) {
    if (!finding.figure || !is_among(finding.run, group.hosts)) continue;
    const std::string& benchmark = fleet.figures()[*finding.figure].figure.benchmark;
    const bool is_new = hosts_and_benchmarks.emplace(finding.run, benchmark).second;
    if (is_new && numbers.size() < kMostOutlierPlots && !is_among(*finding.figure, numbers))
      numbers.push_back(*finding.figure);
  }
  for (std::uint32_t number = 0; number < fleet.figures().size(); ++number) {
    if (!fleet.figures()[number].by_id && !is_among(number, numbers)) numbers.push_back(number);
  }
  return numbers;
}

void add_group(Blocks& blocks, const Fleet& fleet, const HostGroup& group,
               const std::vector<Finding>& findings) {
  const std::string& processor = group.hosts.front()->processor;
  blocks.heading(with_remark(processor, count_of(group.hosts.size(), "run")));
  blocks.small_print(group.hosts.front()->options);
  if (!fleet.verdicts(group).each.empty())
    blocks.verdict(fleet.verdicts(group), "Verdict on " + group.hosts.front()->name, 3);
  Table spread{{"figure", "least", "median", "greatest"}, {}};
  std::vector<Json> plots;
  for (const std::uint32_t number : figures_to_show(fleet, group, findings)) {
    const Figure& figure = fleet.figures()[number].figure;
    const std::vector<HostFigure> hosts = in_rising_order(group, number);
    if (!hosts.empty()) spread.rows.push_back(spread_row(figure, hosts));
    if (hosts.size() > 1) plots.push_back(hosts_json(figure, hosts));
  }
  if (!plots.empty()) {
    blocks.paragraph(
        "Each plot shows one figure with a dot for each host, from the least to the greatest, so "
        "a host that is unlike the others stands at one end.");
  }
  for (const Json& plot : plots) blocks.chart(plot, "fleet");
  blocks.table(spread);
  Table members{.header = {"host", "folder"}, .labels = 2};
  for (const Host* host : group.hosts) members.rows.push_back({host->name, host->folder});
  blocks.table(members, "The runs");
}

}  // namespace

std::string fleet_page(const Fleet& fleet, const std::optional<Expectations>& expected) {
  const std::vector<Finding> findings = findings_of(fleet);
  Blocks blocks;
  if (expected) {
    add_outcomes(blocks, check_fleet(fleet, *expected),
                 "A host passes if its settings are the expected ones, and its medians keep the "
                 "limits that were given with --expect.");
    add_other_findings(blocks, fleet, findings);
  } else {
    add_outcomes(blocks, check_against_peers(fleet),
                 "No limits were given. A host fails if a figure is far worse than on the hosts "
                 "with its processor and options, if a setting differs from most of theirs, if a "
                 "case was invalid, or if its own run finds a fault in the machine.");
  }
  const std::vector<HostGroup> groups = fleet.groups();
  for (const HostGroup& group : groups) add_group(blocks, fleet, group, findings);
  return blocks.page("numagauge: a fleet of " + count_of(fleet.hosts().size(), "run"), "");
}

}  // namespace numagauge
