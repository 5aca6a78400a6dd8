#include "results/analysis/verdicts.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/readings.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

// A sweep that ends in a choice, such as the least harmful neighbour, belongs in the verdict too.
void add_readings(const BenchmarkSummary& benchmark, Verdicts& verdicts) {
  for (const Section& section : benchmark.info.sections) {
    if (section.reading != Reading::best && section.reading != Reading::within_tenth) continue;
    const std::string subject = fmt::format("{}, {}", benchmark.info.name, section.title);
    for (const Chart& chart : charts(benchmark, section)) {
      const Findings findings = read_chart(chart, section.reading, benchmark.metric_of(section));
      for (const std::string& sentence : findings.sentences)
        verdicts.each.push_back({.subject = subject, .text = sentence + '.'});
    }
  }
}

// A contest's verdict names its own rivals' warnings. This sentence covers all other cases.
std::string other_warnings(const Summary& summary, const Cases& judged) {
  std::vector<std::string> clauses;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    Cases others = benchmark.all_cases();
    std::erase_if(others, [&](const CaseSummary* result) { return is_among(result, judged); });
    const Warnings warnings = warnings_of(others);
    if (!warnings.empty())
      clauses.push_back(with_remark(benchmark.info.name, warning_words(warnings)));
  }
  return clauses.empty() ? "" : fmt::format("Warnings on {}.", join(clauses));
}

std::string preamble(const Summary& summary, const Cases& judged) {
  const MappingRecord& mapping = summary.context.mapping;
  const MachineRecord& machine = mapping.machine;
  std::vector<std::string> sentences;
  if (machine.cores < machine.all_cores)
    sentences.push_back(fmt::format("Granted {} of {} cores.", machine.cores, machine.all_cores));
  if (machine.nodes < machine.all_nodes) {
    sentences.push_back(
        fmt::format("Granted {} of {} memory nodes.", machine.nodes, machine.all_nodes));
  }
  if (!judged.empty() && !judged.front()->facts.part_of_machine.empty()) {
    sentences.push_back(
        fmt::format("The applications ran on {}.", judged.front()->facts.part_of_machine));
  }
  if (!summary.complete) sentences.emplace_back("The run is unfinished.");
  const bool oversubscribed = std::ranges::any_of(
      judged, [](const CaseSummary* rival) { return rival->fidelity == Fidelity::oversubscribed; });
  if (oversubscribed) {
    sentences.emplace_back(
        "Threads shared CPUs (oversubscribed), so these times say little about a machine with "
        "enough of them.");
  }
  if (has_one_node(mapping)) {
    sentences.emplace_back(
        "On one NUMA node page placement cannot matter, though the schedule can.");
  } else if (mapping.fidelity == Fidelity::shared_banks) {
    sentences.emplace_back("Clusters share NUMA nodes (shared-banks).");
  }
  sentences.push_back(other_warnings(summary, judged));
  return join_present(sentences, " ");
}

}  // namespace

Verdicts judge(const Summary& summary) {
  Verdicts verdicts;
  Cases judged;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    add_readings(benchmark, verdicts);
    for (const Contest& contest : contests(benchmark)) {
      if (!contest.is_judged()) continue;
      const Verdict verdict = judge(contest, summary.context);
      verdicts.each.push_back(verdict);
      for (const HowTo& how : closing_advice(verdict)) {
        if (!is_among(how, verdicts.how)) verdicts.how.push_back(how);
      }
      const Cases& measured = contest.ranking.measured();
      judged.insert(judged.end(), measured.begin(), measured.end());
    }
  }
  verdicts.preamble = preamble(summary, judged);
  return verdicts;
}

}  // namespace numagauge
