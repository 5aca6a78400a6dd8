#include "results/analysis/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "results/analysis/field.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/warnings.hpp"

namespace numagauge {
namespace {

// Shares that lie closer than this explain nothing, and are not worth the reader's time.
constexpr double kLeastTellingShare = 0.05;

// "2.03x (1.96 to 2.10)"
std::string show_gain(const Difference& difference) {
  const Estimate& ratio = difference.ratio;
  const std::string interval = ratio.interval ? format_ratio_interval(ratio) : "";
  return with_remark(fmt::format("{:.2f}x", ratio.median), interval);
}

bool any_cache_resident(const Cases& cases) {
  return std::ranges::any_of(cases, [](const CaseSummary* rival) { return rival->cache_resident; });
}

// Version 0.1.0 stored only the command.
Recipe recipe_of(const CaseSummary& rival) {
  if (!rival.facts.recipe.shell.empty()) return rival.facts.recipe;
  return {.shell = rival.facts.command};
}

// Writes the verdict of one contest, sentence by sentence.
class Judge {
 public:
  Judge(const Contest& contest, const Context& context)
      : all_(contest.ranking),
        context_(context),
        cache_resident_(any_cache_resident(all_.measured())),
        has_schedules_(!all_.cases().front()->facts.schedule.empty()),
        pages_matter_(!cache_resident_ && !has_one_node(context.mapping)),
        field_(all_) {
    verdict_.subject = contest.title;
  }

  Verdict decide() {
    if (cache_resident_ && !has_one_node(context_.mapping))
      say("The working set is cache-resident, so there is no verdict on pages.");
    if (all_.measured().size() >= 2) keep_to_rivals_treated_alike();
    if (by_schedule()) keep_to_schedules();

    if (field_.measured().size() < 2) {
      say(nothing_to_compare());
    } else if (field_.too_few()) {
      ask_for_repetitions();
    } else {
      recommend();
    }
    if (!all_.dropped().empty()) {
      say(fmt::format("The heats dropped {} of the {} rivals.", all_.dropped().size(),
                      all_.dropped().size() + all_.measured().size()));
    }
    for (const std::string& exclusion : exclusions_) say(exclusion);
    for (const CaseSummary* rival : all_.cases()) {
      if (is_faulty(rival->status))
        say(fmt::format("{} is left out ({}).", all_.name(*rival), kStatusNames(rival->status)));
    }
    give_warnings();
    return verdict_;
  }

 private:
  void say(const std::string& sentence) {
    verdict_.text = join_present({verdict_.text, sentence}, " ");
  }

  // Where pages cannot matter, the verdict is on schedules and names those.
  bool by_schedule() const { return !pages_matter_ && has_schedules_; }
  std::string short_label(const CaseSummary& rival) const {
    return by_schedule() ? rival.facts.schedule : all_.name(rival);
  }
  std::string label(const CaseSummary& rival) const {
    return by_schedule() ? fmt::format("the {} schedule", rival.facts.schedule) : all_.name(rival);
  }

  std::string names_of(const Cases& rivals) const {
    std::vector<std::string> names;
    for (const CaseSummary* rival : rivals) names.push_back(all_.name(*rival));
    return join(names);
  }

  void keep_to_rivals_treated_alike() {
    // With too few repetitions there is no verdict to protect.
    if (all_.too_few()) return;
    const FairField fair = treated_alike(all_);
    field_ = all_.among(fair.rivals);
    Cases left_out;
    Warnings causes;
    for (const CaseSummary* rival : all_.measured()) {
      if (is_among(rival, fair.rivals)) continue;
      left_out.push_back(rival);
      causes.merge(handicaps(*fair.leader, *rival));
      causes.merge(handicaps(*rival, *fair.leader));
    }
    if (left_out.empty()) return;
    exclusions_.push_back(
        fmt::format("Left out, as treated differently from {} ({}): {}. Run again to include {}.",
                    all_.name(*fair.leader), warning_words(causes), names_of(left_out),
                    left_out.size() == 1 ? "it" : "them"));
  }

  // On one node, cases with one schedule differ only by chance. On several, even a set that fits
  // the caches may feel where its pages are, so schedules are compared only on like pages.
  void keep_to_schedules() {
    Cases rivals = field_.cases();
    std::erase_if(rivals,
                  [&](const CaseSummary* rival) { return !is_among(rival, all_.measured()); });
    const Cases alike = has_one_node(context_.mapping) ? rivals : with_like_pages(rivals);
    field_ = all_.among(one_per_schedule(alike));

    std::vector<std::string> schedules;
    std::vector<std::string> placements;
    for (const CaseSummary* rival : one_per_schedule(rivals)) {
      const std::string& schedule = rival->facts.schedule;
      const bool in_field = std::ranges::any_of(
          alike, [&](const CaseSummary* kept) { return kept->facts.schedule == schedule; });
      if (in_field) continue;
      schedules.push_back(schedule);
      placements.push_back(alike.front()->facts.pages + '+' + schedule);
    }
    if (schedules.empty()) return;
    exclusions_.push_back(fmt::format(
        "Left out, as measured only on other pages than {}: the {} schedule{}; add --placement {} "
        "for a fair comparison.",
        all_.name(*alike.front()), join(schedules, " and "), schedules.size() == 1 ? "" : "s",
        join(placements, ",")));
  }

  // "Warnings: partly-cached; noisy (one-bank, interleave)." One that all rivals have names none.
  void give_warnings() {
    const Cases& measured = all_.measured();
    verdict_.warnings = warnings_of(measured);
    std::vector<std::string> clauses;
    for (const Warning warning : verdict_.warnings) {
      const Cases warned = cases_with(warning, measured);
      const std::string rivals = warned.size() == measured.size() ? "" : names_of(warned);
      clauses.push_back(with_remark(kWarningNames(warning), rivals));
    }
    if (!clauses.empty()) say(fmt::format("Warnings: {}.", join(clauses, "; ")));
  }

  std::string nothing_to_compare() const {
    if (!exclusions_.empty()) return "No two rivals can be compared fairly.";
    const Cases& measured = all_.measured();
    if (measured.empty()) return "Nothing was measured.";
    if (measured.size() == 1) {
      return fmt::format("Only {} was measured; name a rival with --placement.",
                         all_.name(*measured.front()));
    }
    return fmt::format(
        "All of these placements use the {} schedule, so there is nothing to choose.",
        measured.front()->facts.schedule);
  }

  void ask_for_repetitions() {
    const int needed = repetitions_needed(field_.comparisons());
    const CaseSummary& first = *field_.measured().front();
    const bool ended_early = !first.facts.recipe.shell.empty() &&
                             (first.only_in_heats || context_.repetitions >= needed);
    if (ended_early) {
      say("Too few runs to decide; go on with --resume.");
    } else {
      say(fmt::format("Too few repetitions to decide; use --repetitions {} or more.", needed));
    }
    if (first.facts.command.empty()) return;
    verdict_.how = {"The command that came first, perhaps by chance: " + first.facts.command, true};
    verdict_.recipe = recipe_of(first);
  }

  void give_recipes(const CaseSummary& choice) {
    if (choice.facts.command.empty()) return;
    verdict_.recipe = recipe_of(choice);
    if (!choice.facts.recipe.needs_numagauge) return;
    Cases portable = field_.measured();
    std::erase_if(portable,
                  [](const CaseSummary* rival) { return rival->facts.recipe.needs_numagauge; });
    if (portable.empty()) return;
    const CaseSummary& best = *field_.among(portable).tied_for_best().front();
    verdict_.portable_rival = all_.name(best);
    verdict_.portable_recipe = best.facts.recipe;
    say(fmt::format("Without numagauge, use {}, which reaches {:.0f}% of that.", label(best),
                    100 * field_.gain(best, choice).ratio.median));
  }

  void recommend() {
    const Cases tied = field_.tied_for_best();
    const CaseSummary& choice = *tied.front();
    verdict_.recommended = all_.name(choice);
    verdict_.how = how_to_get(choice);
    argue_for(choice, tied);
    give_recipes(choice);
  }

  std::string_view word_for_rival() const {
    if (!all_.dropped().empty()) return "finalist";
    return by_schedule() ? "schedule" : "placement";
  }

  void argue_for(const CaseSummary& choice, const Cases& tied) {
    if (tied.size() == field_.measured().size()) {
      say(fmt::format("No {} is measurably faster than another; use the simplest, {}.",
                      word_for_rival(), short_label(choice)));
      return;
    }
    const CaseSummary* loser = loser_to(choice);
    if (loser == nullptr) {
      say(fmt::format("Use {}.", label(choice)));
      name_ties(tied);
      return;
    }
    verdict_.winner = verdict_.recommended;
    const bool by_own_figure = field_.metric() == MetricName(metric::kProgramScore);
    say(fmt::format("Use {}: {} as {} as {}{}.", label(choice),
                    show_gain(field_.gain(choice, *loser)), by_own_figure ? "good" : "fast",
                    label(*loser), evidence(choice, *loser)));
    name_ties(tied);
    if (pages_matter_ && has_schedules_) say(credit(choice, *loser));
    if (pages_matter_) give_break_even();
  }

  // The baseline is what the user would otherwise have. If that is fine, the worst rival shows what
  // is at stake. Null if the choice beats none.
  const CaseSummary* loser_to(const CaseSummary& choice) const {
    if (field_.beats(choice, *field_.baseline())) return field_.baseline();
    for (const CaseSummary* rival : std::views::reverse(field_.measured())) {
      if (field_.beats(choice, *rival)) return rival;
    }
    return nullptr;
  }

  void name_ties(const Cases& tied) {
    std::vector<std::string> others;
    for (std::size_t index = 1; index < tied.size(); ++index)
      others.push_back(short_label(*tied[index]));
    if (!others.empty())
      say(fmt::format("It is the simplest of the best, and ties with {}.", join(others)));
  }

  HowTo how_to_get(const CaseSummary& choice) const {
    const CaseFacts& facts = choice.facts;
    if (!facts.command.empty()) return {"The command that was timed: " + facts.command, true};
    std::vector<std::string> steps;
    if (!by_schedule()) steps.push_back(facts.pages_advice);
    if (by_schedule() || !facts.advice_implies_schedule) steps.push_back(facts.schedule_advice);
    const std::string advice = join_present(steps, "; ");
    if (advice.empty()) return {};
    return {fmt::format("For {} in your own program: {}.", label(choice), advice)};
  }

  // ", with local pages 100% against 25%"
  std::string evidence(const CaseSummary& choice, const CaseSummary& loser) const {
    std::vector<std::string> clauses;
    const auto compare_share = [&](const MetricName& share, std::string_view words) {
      const auto own = choice.median(share);
      const auto other = loser.median(share);
      if (!own || !other || context_.counters.unreliable.contains(share.text())) return;
      if (std::abs(*own - *other) < kLeastTellingShare) return;
      clauses.push_back(fmt::format("{} {:.0f}% against {:.0f}%", words, 100 * *own, 100 * *other));
    };
    if (pages_matter_) compare_share(metric::kLocalFraction, "local pages");
    compare_share(metric::kImbalance, "imbalance");
    if (pages_matter_) compare_share(metric::kRemoteShare, "remote accesses");
    return clauses.empty() ? "" : ", with " + join(clauses, " and ");
  }

  // Only a pair with the same schedule shows what the pages alone are worth.
  std::string credit(const CaseSummary& choice, const CaseSummary& loser) const {
    if (choice.facts.schedule == loser.facts.schedule) {
      return fmt::format("Both use the {} schedule, so the pages make the difference.",
                         choice.facts.schedule);
    }
    if (choice.facts.pages == loser.facts.pages)
      return "Both place pages alike, so the schedule makes the difference.";
    for (const CaseSummary* better : field_.measured()) {
      if (better->facts.pages != choice.facts.pages) continue;
      if (const CaseSummary* worse = find_rival(loser.facts.pages, better->facts.schedule))
        return worth_of_pages(*better, *worse);
    }
    return fmt::format("Pages and schedule both differ; add --placement {}+{} to tell them apart.",
                       loser.facts.pages, choice.facts.schedule);
  }

  const CaseSummary* find_rival(const std::string& pages, const std::string& schedule) const {
    for (const CaseSummary* rival : field_.measured()) {
      if (rival->facts.pages == pages && rival->facts.schedule == schedule) return rival;
    }
    return nullptr;
  }

  std::string worth_of_pages(const CaseSummary& better, const CaseSummary& worse) const {
    const std::string pair = fmt::format("{} against {}", label(better), label(worse));
    if (!field_.beats(better, worse))
      return fmt::format("The pages alone gain nothing ({}).", pair);
    return fmt::format("The pages alone give {:.2f}x ({}).",
                       field_.gain(better, worse).ratio.median, pair);
  }

  void give_break_even() {
    for (const CaseSummary* rival : field_.measured()) {
      const auto passes = rival->median(metric::kBreakEven);
      if (!passes || !rival->facts.pays_off_later) continue;
      const auto whole_passes = static_cast<std::uint64_t>(std::max(1.0, std::ceil(*passes)));
      for (const CaseSummary* serial : field_.measured()) {
        if (serial->name != rival->facts.serial_case) continue;
        say(fmt::format("{} pays off against {} after {}.", label(*rival), label(*serial),
                        count_of(whole_passes, "pass")));
      }
    }
  }

  const Ranking& all_;
  const Context& context_;
  bool cache_resident_;
  bool has_schedules_;
  bool pages_matter_;
  Ranking field_;                        // the rivals on which the verdict rests
  std::vector<std::string> exclusions_;  // sentences on why the others are not among them
  Verdict verdict_;
};

}  // namespace

bool has_one_node(const MappingRecord& mapping) {
  return std::ranges::all_of(mapping.banks, [&](const BankRecord& bank) {
    return bank.node == mapping.banks.front().node;
  });
}

std::vector<HowTo> closing_advice(const Verdict& verdict) {
  if (verdict.how.text.empty()) return {};
  if (!verdict.recipe || verdict.recipe->slurm.empty()) return {verdict.how};
  std::vector<HowTo> advice;
  const auto add = [&](const std::string& heading, const Recipe& recipe) {
    advice.push_back({.text = heading, .script = recipe.shell});
    if (recipe.slurm != recipe.shell)
      advice.push_back({.text = "The same through srun, not timed:", .script = recipe.slurm});
  };
  add(verdict.recommended.empty() ? "The recipe that came first, perhaps by chance:"
                                  : "The recipe, as it was timed:",
      *verdict.recipe);
  if (verdict.portable_recipe) add("The recipe without numagauge:", *verdict.portable_recipe);
  return advice;
}

Verdict judge(const Contest& contest, const Context& context) {
  return Judge(contest, context).decide();
}

}  // namespace numagauge
