#include "results/report/page.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/compare/changes.hpp"
#include "results/compare/findings.hpp"
#include "results/report/benchmark_blocks.hpp"
#include "results/report/change_text.hpp"
#include "results/report/plot_data.hpp"
#include "results/report/published.hpp"
#include "results/report/remarks.hpp"

namespace numagauge {
namespace {

std::string describe_run(const Summary& summary) {
  const Context& context = summary.context;
  const MachineRecord& machine = context.mapping.machine;
  const std::string day = context.date.substr(0, context.date.find('T'));
  return fmt::format("{}: {}, {}, {}. Layout {}, fidelity {}. {}, {} a case.", machine.model,
                     count_of(machine.sockets, "socket"), count_of(machine.cores, "core"),
                     count_of(machine.nodes, "memory node"), context.mapping.layout,
                     kFidelityNames(context.mapping.fidelity), day,
                     count_of(context.repetitions, "repetition"));
}

Table settings_of(const Context& context) {
  // The path by which the program was started is of no use to a reader.
  std::vector<std::string> words{"numagauge"};
  for (std::size_t index = 1; index < context.command.size(); ++index)
    words.push_back(shell_word(context.command[index]));
  Table table{.rows = {{"command", join(words, " ")}, {"host", context.host_name}}, .labels = 2};
  for (const Strings* settings : {&context.settings, &context.build, &context.slurm}) {
    for (const auto& [name, value] : *settings) table.rows.push_back({name, value});
  }
  return table;
}

void add_published(Blocks& blocks, const Summary& summary) {
  const Table published = published_table(summary);
  if (published.rows.empty()) return;
  blocks.heading("Beside the thesis");
  blocks.paragraph(
      "The thesis that numagauge's experiments come from measured these ratios on another machine, "
      "an FPGA prototype of Samsung's 16-SRP with uncached memory. They are no target for this "
      "one. Our ratio is given only where it differs from 1 significantly, and by at least 3%.");
  blocks.table(published);
}

void add_missing(Blocks& blocks, const Summary& summary) {
  std::vector<std::string> missing;
  if (!summary.context.counters.missing.empty())
    missing.push_back("counters: " + summary.context.counters.missing);
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const std::string& line : explain_missing(benchmark)) missing.push_back(line);
  }
  blocks.heading("What was not measured, and why");
  if (missing.empty()) blocks.paragraph("Every case was measured.");
  blocks.list(missing);
}

void add_side(Blocks& blocks, const std::string& title, const Summary& summary) {
  blocks.heading(title, 1);
  blocks.paragraph(describe_run(summary));
  const Verdicts verdicts = judge(summary);
  if (!verdicts.each.empty()) blocks.verdict(verdicts);
  blocks.mapping(summary.context.mapping);
  add_benchmarks(blocks, summary);
}

std::vector<HostFigure> in_rising_order(const HostGroup& group, std::uint32_t figure) {
  std::vector<HostFigure> hosts;
  for (const Host* host : group.hosts) {
    if (const Host::Value* value = host->find(figure)) hosts.push_back({value->median, host->name});
  }
  std::sort(hosts.begin(), hosts.end());
  return hosts;
}

Table::Row spread_row(const Figure& figure, const std::vector<HostFigure>& hosts) {
  const std::string& unit = figure.metric.unit;
  const auto with_host = [&](const HostFigure& end) {
    return with_remark(format_measure(end.median, unit), end.host);
  };
  std::vector<double> medians;
  for (const HostFigure& host : hosts) medians.push_back(host.median);
  return {figure.label, with_host(hosts.front()), format_measure(median(medians), unit),
          with_host(hosts.back())};
}

// It shows the figures that are free of ids. The others are too many, and only give findings.
void add_group(Blocks& blocks, const Fleet& fleet, const HostGroup& group) {
  blocks.heading(with_remark(group.title, count_of(group.hosts.size(), "run")));
  if (!fleet.verdicts(group).each.empty()) blocks.verdict(fleet.verdicts(group));
  Table spread{{"figure", "least", "median", "greatest"}, {}};
  for (std::uint32_t number = 0; number < fleet.figures().size(); ++number) {
    const auto& [figure, by_id] = fleet.figures()[number];
    if (by_id) continue;
    const std::vector<HostFigure> hosts = in_rising_order(group, number);
    if (!hosts.empty()) spread.rows.push_back(spread_row(figure, hosts));
    if (hosts.size() >= kFewestHostsForNorm) blocks.chart(hosts_json(figure, hosts), "fleet");
  }
  blocks.table(spread);
  Table members{.header = {"host", "folder"}, .labels = 2};
  for (const Host* host : group.hosts) members.rows.push_back({host->name, host->folder});
  blocks.table(members, "The runs");
}

}  // namespace

std::string run_page(const Summary& summary) {
  Blocks blocks;
  Verdicts verdicts = judge(summary);
  if (verdicts.each.empty()) {
    verdicts.how.push_back(
        {"This run has no application, so it compares no placements; add blur or srg for that."});
  }
  blocks.verdict(verdicts);
  blocks.heading("Mapping");
  blocks.mapping(summary.context.mapping);
  add_benchmarks(blocks, summary);
  add_published(blocks, summary);
  add_missing(blocks, summary);
  blocks.heading("Settings");
  blocks.table(settings_of(summary.context), "Command, firmware, kernel and build");
  return blocks.page("numagauge: " + summary.title(), describe_run(summary));
}

std::string changes_page(const Summary& before, const Summary& after) {
  const Changes changes = compare({before}, {after});
  Blocks blocks;
  blocks.verdict({.preamble = changes_headline(changes)});
  blocks.list(changes.broken);
  blocks.warnings(caveats(changes));
  blocks.heading("Settings that differ");
  if (changes.settings.empty()) blocks.paragraph("None.");
  blocks.table(settings_table(changes));
  blocks.heading("Figures");
  blocks.table(figures_table(changes));
  add_side(blocks, "Before: " + changes.before.name, before);
  add_side(blocks, "After: " + changes.after.name, after);
  return blocks.page(
      fmt::format("numagauge: {} against {}", changes.after.name, changes.before.name), "");
}

std::string fleet_page(const Fleet& fleet) {
  const std::vector<Finding> findings = findings_of(fleet);
  std::vector<std::string> lines;
  for (const Finding& finding : findings) lines.push_back(finding.text);
  Blocks blocks;
  blocks.verdict({.preamble = fleet_headline(fleet, findings)});
  blocks.list(lines);
  for (const HostGroup& group : fleet.groups()) add_group(blocks, fleet, group);
  return blocks.page("numagauge: " + count_of(fleet.hosts().size(), "run"), "");
}

}  // namespace numagauge
