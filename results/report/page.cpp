#include "results/report/page.hpp"
#include "base/files.hpp"

#include <algorithm>
#include <cmath>

#include "results/analysis/format.hpp"
#include "results/compare/changes.hpp"
#include "results/health/modes.hpp"
#include "results/report/benchmark_blocks.hpp"
#include "results/report/change_text.hpp"
#include "results/report/plot_data.hpp"
#include "results/report/plot_words.hpp"
#include "results/report/published.hpp"
#include "results/report/remarks.hpp"

namespace numagauge {
namespace {

// More would not fit a screen.
constexpr std::size_t kMostChangesDrawn = 24;

std::string describe_run(const Summary& summary) {
  const Context& context = summary.context;
  const MachineRecord& machine = context.mapping.machine;
  // An imported run may not know these.
  const auto if_known = [](int count, const char* noun) {
    return count > 0 ? count_of(count, noun) : "";
  };
  const std::string parts =
      join_present({if_known(machine.sockets, "socket"), if_known(machine.cores, "core"),
                    if_known(machine.nodes, "memory node")});
  const std::string hardware = as_sentence(join_present({machine.model, parts}, ": "));
  if (!context.imported.empty())
    return fmt::format("{} Measured by {}, and imported.", hardware, context.imported);
  return fmt::format("{} Measured on {}.", hardware,
                     context.date.substr(0, context.date.find('T')));
}

void add_mapping(Blocks& blocks, const Context& context) {
  // An imported run knows no more of its machine than the number of nodes.
  if (!context.imported.empty()) {
    blocks.paragraph(
        "In the plots below, a cluster is the cores of one NUMA node, and a bank is that node's "
        "memory.");
    return;
  }
  blocks.heading("Mapping");
  blocks.paragraph(
      "A cluster is a group of cores, and a bank is "
      "memory on one NUMA node. This picture shows each cluster above its own bank, with a colour "
      "for each socket.");
  blocks.small_print(fmt::format("layout {}, fidelity {}", context.mapping.layout,
                                 kFidelityNames(context.mapping.fidelity)));
  blocks.mapping(context.mapping);
}

bool has_contest(const Summary& summary) {
  return std::ranges::any_of(summary.benchmarks, [](const BenchmarkSummary& benchmark) {
    return !contests(benchmark).empty();
  });
}

// What a reader with one minute should see.
void add_opening(Blocks& blocks, const Summary& summary) {
  if (const auto health = judge_machine(summary)) blocks.machine(*health);
  const Verdicts verdicts = judge(summary);
  if (!verdicts.each.empty()) {
    blocks.verdict(verdicts, has_contest(summary) ? "Verdict on placements" : "Verdict");
    return;
  }
  blocks.paragraph(verdicts.preamble);
  if (summary.context.imported.empty()) {
    blocks.small_print(
        "To learn which placement of pages and threads suits this machine, use: numagauge run "
        "blur srg");
  }
}

Table settings_of(const Context& context) {
  // The path by which the program was started is of no use to a reader.
  std::vector<std::string> words;
  if (!context.command.empty()) words.push_back(shell_word(file_name(context.command.front())));
  for (std::size_t index = 1; index < context.command.size(); ++index)
    words.push_back(shell_word(context.command[index]));
  Table table{.rows = {{"command", join(words, " ")},
                       {"host", context.host_name},
                       {"repetitions", std::to_string(context.repetitions)}},
              .labels = 2};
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
  if (missing.empty() && !summary.context.imported.empty()) return;
  blocks.heading("What was not measured, and why");
  if (missing.empty()) blocks.paragraph("Every case was measured.");
  blocks.list(missing);
}

void add_side(Blocks& blocks, const std::string& side, const std::string& name,
              const Summary& summary) {
  blocks.begin_side(lower_case(side));
  blocks.heading(side + ": " + name, 1);
  blocks.small_print(describe_run(summary));
  add_opening(blocks, summary);
  add_mapping(blocks, summary.context);
  add_benchmarks(blocks, summary);
}

// Runs of one topology need none of this, since they are compared case by case.
void add_machine_pair(Blocks& blocks, const MachinePair& machines) {
  if (machines.figures.rows.empty()) return;
  blocks.heading("Side by side");
  for (const std::string& mode : machines.modes) blocks.paragraph(mode);
  blocks.table(machines.figures);
}

// Real changes come first, and of them the largest.
std::vector<Change> most_telling(std::vector<Change> figures) {
  if (figures.size() <= kMostChangesDrawn) return figures;
  const auto weight = [](const Change& change) {
    const Change::Outcome outcome = change.outcome();
    const bool is_real = outcome == Change::Outcome::better || outcome == Change::Outcome::worse;
    return std::pair(is_real, std::abs(std::log(change.difference.ratio.median)));
  };
  std::stable_sort(figures.begin(), figures.end(), [&](const Change& one, const Change& other) {
    return weight(one) > weight(other);
  });
  figures.resize(kMostChangesDrawn);
  return figures;
}

void add_changed_figures(Blocks& blocks, const Changes& changes) {
  if (changes.figures.empty()) return;
  blocks.heading("Figures");
  const std::vector<Change> drawn = most_telling(changes.figures);
  const std::string selection =
      drawn.size() == changes.figures.size()
          ? ""
          : fmt::format(" These are the {} clearest changes among {} figures.", drawn.size(),
                        changes.figures.size());
  blocks.paragraph(
      "Each dot shows by how much a figure changed, and its colour whether that is really for the "
      "better or the worse." +
      selection);
  blocks.chart(percent_changes_json(drawn), "figures");
  const Table table = figures_table(changes);
  blocks.table(table, table.rows.size() > kMostChangesDrawn ? "The figures" : "");
}

}  // namespace

std::string run_page(const Summary& summary) {
  Blocks blocks;
  add_opening(blocks, summary);
  add_mapping(blocks, summary.context);
  add_benchmarks(blocks, summary);
  add_published(blocks, summary);
  add_missing(blocks, summary);
  blocks.heading("Settings");
  blocks.table(settings_of(summary.context));
  const std::string footer = summary.context.imported.empty()
                                 ? ""
                                 : "Each figure was measured once, so none has an interval.";
  return blocks.page("numagauge: " + summary.title(), describe_run(summary), footer);
}

std::string changes_page(const Summary& before, const Summary& after) {
  const Changes changes = compare({before}, {after});
  Blocks blocks;
  if (!changes.same_topology) add_machine_pair(blocks, pair_machines(before, after));
  blocks.verdict({.preamble = changes_headline(changes)});
  blocks.list(changes.broken);
  blocks.warnings(caveats(changes));
  blocks.heading("Settings that differ");
  if (changes.settings.empty()) blocks.paragraph("None.");
  blocks.table(settings_table(changes));
  add_changed_figures(blocks, changes);
  add_side(blocks, "Before", changes.before.name, before);
  add_side(blocks, "After", changes.after.name, after);
  return blocks.page(
      fmt::format("numagauge: {} against {}", changes.after.name, changes.before.name), "");
}

}  // namespace numagauge
