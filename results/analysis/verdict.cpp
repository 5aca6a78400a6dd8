#include "results/analysis/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "results/analysis/how_to.hpp"
#include "results/analysis/readings.hpp"

namespace numagauge {
namespace {

bool has_one_node(const MappingRecord& mapping) {
  return std::all_of(mapping.banks.begin(), mapping.banks.end(), [&](const BankRecord& bank) {
    return bank.node == mapping.banks.front().node;
  });
}

std::string show_gain(const Difference& difference) {
  const Estimate& ratio = difference.ratio;
  return fmt::format("{:.2f}x{}", ratio.median,
                     ratio.interval ? fmt::format(" ({})", format_interval(ratio, "ratio")) : "");
}

class Judge {
 public:
  Judge(const Contest& contest, const Context& context)
      : all_(contest.ranking),
        context_(context),
        resident_(std::any_of(all_.measured().begin(), all_.measured().end(),
                              [](auto* one) { return one->cache_resident; })),
        has_schedules_(!all_.cases().front()->facts.schedule.empty()),
        pages_matter_(!resident_ && !has_one_node(context.mapping)),
        ranking_(pages_matter_ || !has_schedules_ ? all_ : all_.among(one_per_schedule())) {
    verdict_.subject = contest.title;
  }

  Verdict decide() {
    if (resident_ && !has_one_node(context_.mapping))
      say("The working set is cache-resident, so there is no verdict on pages.");
    if (ranking_.measured().size() < 2) {
      say(nothing_to_compare());
    } else if (ranking_.too_few()) {
      say(fmt::format("Too few repetitions to decide; use --repetitions {} or more.",
                      repetitions_needed(ranking_.comparisons())));
      const std::string command = ranking_.measured().front()->facts.command;
      if (!command.empty())
        verdict_.how = "The command that came first, perhaps by chance: " + command;
    } else {
      recommend();
    }
    for (const CaseSummary* one : all_.cases()) {
      if (one->status > Status::skipped)
        say(fmt::format("{} is left out ({}).", all_.name(*one), kStatusNames(one->status)));
    }
    return verdict_;
  }

 private:
  void say(const std::string& sentence) {
    verdict_.text += (verdict_.text.empty() ? "" : " ") + sentence;
  }

  bool by_schedule() const { return !pages_matter_ && has_schedules_; }

  // Where pages cannot matter, cases with one schedule differ only by chance.
  Cases one_per_schedule() const {
    Cases chosen;
    for (const CaseSummary* one : all_.cases()) {
      const bool measured = std::count(all_.measured().begin(), all_.measured().end(), one) > 0;
      const auto same = std::find_if(chosen.begin(), chosen.end(), [&](auto* other) {
        return other->facts.schedule == one->facts.schedule;
      });
      if (measured && same == chosen.end()) chosen.push_back(one);
    }
    return chosen;
  }

  std::string label(const CaseSummary& one) const {
    return by_schedule() ? fmt::format("the {} schedule", one.facts.schedule) : all_.name(one);
  }

  std::string nothing_to_compare() const {
    if (all_.measured().empty()) return "Nothing was measured.";
    if (all_.measured().size() == 1)
      return fmt::format("Only {} was measured; name a rival with --placement.",
                         all_.name(*all_.measured().front()));
    return fmt::format(
        "All of these placements use the {} schedule, so there is nothing to choose.",
        all_.measured().front()->facts.schedule);
  }

  void recommend() {
    const Cases tied = ranking_.tied_for_best();
    const CaseSummary& choice = *tied.front();
    verdict_.recommended = all_.name(choice);
    verdict_.how = how_to(choice, label(choice), !by_schedule());
    if (tied.size() == ranking_.measured().size()) {
      say(fmt::format("No {} is measurably faster than another; use the simplest, {}.",
                      by_schedule() ? "schedule" : "placement",
                      by_schedule() ? choice.facts.schedule : label(choice)));
      return;
    }
    // The baseline is what the user would otherwise have; if that is fine, the worst shows what is
    // at stake.
    const CaseSummary* loser = ranking_.baseline();
    for (auto worst = ranking_.measured().rbegin();
         worst != ranking_.measured().rend() && !ranking_.beats(choice, *loser); ++worst)
      loser = *worst;
    std::vector<std::string> others;
    for (std::size_t index = 1; index < tied.size(); ++index)
      others.push_back(by_schedule() ? tied[index]->facts.schedule : label(*tied[index]));
    const std::string ties =
        others.empty()
            ? ""
            : fmt::format(" It is the simplest of the best, and ties with {}.", join(others));
    if (!ranking_.beats(choice, *loser)) {
      say(fmt::format("Use {}.{}", label(choice), ties));
      return;
    }
    verdict_.winner = verdict_.recommended;
    say(fmt::format("Use {}: {} as {} as {}{}.{}", label(choice),
                    show_gain(ranking_.gain(choice, *loser)),
                    ranking_.metric() == "metric" ? "good" : "fast", label(*loser),
                    evidence(choice, *loser), ties));
    if (pages_matter_ && has_schedules_) credit(choice, *loser);
    if (pages_matter_) break_even();
  }

  std::string evidence(const CaseSummary& choice, const CaseSummary& loser) const {
    std::vector<std::string> facts;
    const auto add = [&](const std::string& metric, std::string_view words) {
      const auto own = choice.median(metric);
      const auto other = loser.median(metric);
      if (own && other && std::abs(*own - *other) >= 0.05 &&
          !context_.counters.unreliable.contains(metric)) {
        facts.push_back(fmt::format("{} {:.0f}% against {:.0f}%", words, 100 * *own, 100 * *other));
      }
    };
    if (pages_matter_) add("local_fraction", "local pages");
    add("imbalance", "imbalance");
    if (pages_matter_) add("remote_share", "remote accesses");
    return facts.empty() ? "" : ", with " + join(facts, " and ");
  }

  // Only a pair with the same schedule shows what the pages alone are worth.
  void credit(const CaseSummary& choice, const CaseSummary& loser) {
    if (choice.facts.schedule == loser.facts.schedule) {
      say(fmt::format("Both use the {} schedule, so the pages make the difference.",
                      choice.facts.schedule));
      return;
    }
    if (choice.facts.pages == loser.facts.pages) {
      say("Both place pages alike, so the schedule makes the difference.");
      return;
    }
    for (const CaseSummary* better : all_.measured()) {
      for (const CaseSummary* worse : all_.measured()) {
        if (better->facts.pages != choice.facts.pages || worse->facts.pages != loser.facts.pages ||
            better->facts.schedule != worse->facts.schedule)
          continue;
        say(all_.beats(*better, *worse)
                ? fmt::format("The pages alone give {:.2f}x ({} against {}).",
                              all_.gain(*better, *worse).ratio.median, label(*better),
                              label(*worse))
                : fmt::format("The pages alone gain nothing ({} against {}).", label(*better),
                              label(*worse)));
        return;
      }
    }
    say(fmt::format("Pages and schedule both differ; add --placement {}+{} to tell them apart.",
                    loser.facts.pages, choice.facts.schedule));
  }

  void break_even() {
    for (const CaseSummary* one : all_.measured()) {
      const auto passes = one->median("break_even");
      if (!passes || one->facts.pages != "next-touch") continue;
      say(fmt::format(
          "{} pays off against serial-touch after {}.", label(*one),
          count_of(std::max<std::uint64_t>(1, static_cast<std::uint64_t>(std::ceil(*passes))),
                   "pass")));
    }
  }

  const Ranking& all_;
  const Context& context_;
  bool resident_;
  bool has_schedules_;
  bool pages_matter_;
  Ranking ranking_;
  Verdict verdict_;
};

// A sweep that ends in a choice, such as the least harmful neighbour, belongs in the verdict too.
void add_readings(const BenchmarkSummary& benchmark, Verdicts& verdicts) {
  for (const Section& section : benchmark.info.sections) {
    if (section.reading != Reading::best && section.reading != Reading::within_tenth) continue;
    for (const Chart& chart : charts(benchmark, section)) {
      for (const std::string& sentence :
           read_chart(chart, section.reading, benchmark.metric_of(section)).sentences) {
        verdicts.each.push_back(
            {.subject = fmt::format("{}, {}", benchmark.info.name, section.title),
             .text = sentence + '.'});
      }
    }
  }
}

std::string preamble(const Summary& summary, const Cases& judged) {
  const MappingRecord& mapping = summary.context.mapping;
  std::vector<std::string> facts;
  if (mapping.machine.cores < mapping.machine.all_cores)
    facts.push_back(
        fmt::format("Granted {} of {} cores.", mapping.machine.cores, mapping.machine.all_cores));
  if (mapping.machine.nodes < mapping.machine.all_nodes)
    facts.push_back(fmt::format("Granted {} of {} memory nodes.", mapping.machine.nodes,
                                mapping.machine.all_nodes));
  if (!judged.empty() && !judged.front()->facts.part_of_machine.empty())
    facts.push_back(
        fmt::format("The applications ran on {}.", judged.front()->facts.part_of_machine));
  if (!summary.complete) facts.emplace_back("The run is unfinished.");
  if (std::any_of(judged.begin(), judged.end(),
                  [](auto* one) { return one->fidelity == "oversubscribed"; }))
    facts.emplace_back(
        "Threads shared CPUs (oversubscribed), so these times say little about a machine with "
        "enough of them.");
  if (has_one_node(mapping)) {
    facts.emplace_back("On one NUMA node page placement cannot matter, though the schedule can.");
  } else if (mapping.fidelity == "shared-banks") {
    facts.emplace_back("Clusters share NUMA nodes (shared-banks).");
  }
  return join(facts, " ");
}

}  // namespace

Verdict judge(const Contest& contest, const Context& context) {
  return Judge(contest, context).decide();
}

Verdicts judge(const Summary& summary) {
  Verdicts verdicts;
  Cases judged;
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    add_readings(benchmark, verdicts);
    for (const Contest& contest : contests(benchmark)) {
      // A scaling curve is judged where it ends.
      if (!contest.ranking.cases().front()->facts.judged) continue;
      const Verdict& verdict = verdicts.each.emplace_back(judge(contest, summary.context));
      if (!verdict.how.empty() &&
          std::count(verdicts.how.begin(), verdicts.how.end(), verdict.how) == 0)
        verdicts.how.push_back(verdict.how);
      judged.insert(judged.end(), contest.ranking.measured().begin(),
                    contest.ranking.measured().end());
    }
  }
  verdicts.preamble = preamble(summary, judged);
  return verdicts;
}

}  // namespace numagauge
