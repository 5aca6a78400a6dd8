#include "results/report/change_text.hpp"

#include <algorithm>

#include "results/analysis/csv.hpp"
#include "results/analysis/format.hpp"
#include "results/analysis/warnings.hpp"
#include "results/compare/expectations.hpp"

namespace numagauge {
namespace {

// Up to so many figures, the table also has those that did not change.
constexpr std::size_t kFewFigures = 40;
// With fewer runs a side, the drift is known so poorly that only vast changes show.
constexpr std::size_t kAdvisedRuns = 3;

std::size_t count_with(Change::Outcome outcome, const Changes& changes) {
  return std::ranges::count(changes.figures, outcome, &Change::outcome);
}

std::string as_percent_change(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string change_interval(const Change& change) {
  const auto& interval = change.difference.ratio.interval;
  if (!interval) return "-";
  return as_percent_change(interval->low) + " to " + as_percent_change(interval->high);
}

// "before: noisy; after: disturbed, noisy"
std::string warnings_by_side(const Change& change) {
  const Warnings& before = change.before.warnings;
  const Warnings& after = change.after.warnings;
  if (before == after) return warning_words(before);
  std::vector<std::string> sides;
  if (!before.empty()) sides.push_back("before: " + warning_words(before));
  if (!after.empty()) sides.push_back("after: " + warning_words(after));
  return join(sides, "; ");
}

std::string describe_loss(const Change& change) {
  return fmt::format("{} is {:.1f}% worse", change.figure.label, change.loss());
}

std::string basis_of_single_runs(const Changes& changes) {
  const bool any_stints = std::ranges::any_of(
      changes.figures, [](const Change& change) { return change.basis == Basis::stints; });
  return fmt::format(
      "One run a side cannot tell a change from the machine's drift between runs. {} To be sure, "
      "measure each side {} times, in turns, and use --before DIR... --after DIR...",
      any_stints ? "The intervals allow for the drift within each run, which may be less."
                 : "These runs were not split into stints, so the intervals allow for no drift.",
      kAdvisedRuns);
}

std::string basis_of(const Changes& changes) {
  const std::size_t before = changes.before.folders.size();
  const std::size_t after = changes.after.folders.size();
  if (before == 1 && after == 1) return basis_of_single_runs(changes);
  std::string text = fmt::format(
      "Each run counts as one sample ({} before, {} after), so the intervals include the drift "
      "between runs.",
      before, after);
  if (std::min(before, after) < kAdvisedRuns)
    text += fmt::format(" With fewer than {} runs a side, only large changes show.", kAdvisedRuns);
  return text;
}

// This comparison asks whether a loss is real, and --expect whether it is over a fixed margin.
std::optional<std::string> disagreement_with_limits(const Changes& changes) {
  // Limits hold figures by their ids.
  if (!changes.same_topology) return std::nullopt;
  std::size_t would_fail = 0;
  std::size_t would_pass = 0;
  for (const Change& change : changes.figures) {
    const bool over_margin = change.loss() > kUsualMarginPercent;
    const bool worse = change.outcome() == Change::Outcome::worse;
    if (over_margin && !worse) ++would_fail;
    if (!over_margin && worse) ++would_pass;
  }
  std::vector<std::string> clauses;
  if (would_fail > 0) {
    clauses.push_back(
        fmt::format("fail {} not shown to be worse here", count_of(would_fail, "figure")));
  }
  if (would_pass > 0)
    clauses.push_back(fmt::format("pass {} found worse here", count_of(would_pass, "figure")));
  if (clauses.empty()) return std::nullopt;
  return fmt::format(
      "--expect holds medians to fixed limits, whatever the drift: at its usual margin of {}% it "
      "would {}.",
      kUsualMarginPercent, join(clauses, ", and "));
}

}  // namespace

std::string changes_headline(const Changes& changes) {
  using enum Change::Outcome;
  std::vector<std::string> sentences;
  if (!changes.same_topology) {
    sentences.emplace_back(
        "The topologies differ, so cases are not paired by id: latency is compared by class of "
        "distance, bandwidth by socket and machine, and each application at its best placement.");
  }
  sentences.push_back(fmt::format(
      "From {} to {}, of {} {} better, {} worse and {} no different.", changes.before.name,
      changes.after.name, count_of(changes.figures.size(), "figure"), count_with(better, changes),
      count_with(worse, changes), count_with(no_difference, changes)));
  if (const std::size_t count = count_with(too_few, changes); count > 0)
    sentences.push_back(fmt::format("For {}, too few repetitions to decide.", count));
  if (const std::size_t count = count_with(within_drift, changes); count > 0)
    sentences.push_back(fmt::format("For {}, drift could explain a large change.", count));
  if (changes.unmatched > 0) {
    sentences.push_back(
        fmt::format("{} in only one of the runs; the same --size and options make them comparable.",
                    count_of(changes.unmatched, "figure")));
  }
  return join(sentences, " ");
}

Table settings_table(const Changes& changes) {
  Table table{.header = {"setting", changes.before.name, changes.after.name}, .labels = 3};
  const auto or_dash = [](const std::string& value) { return value.empty() ? "-" : value; };
  for (const SettingChange& setting : changes.settings)
    table.rows.push_back({setting.name, or_dash(setting.before), or_dash(setting.after)});
  return table;
}

Table figures_table(const Changes& changes) {
  Table table{.header = {"figure", "before", "after", "change", "95% interval", "", "warnings"}};
  const bool show_all = changes.figures.size() <= kFewFigures;
  for (const Change& change : changes.figures) {
    if (!show_all && change.outcome() == Change::Outcome::no_difference) continue;
    const auto level_text = [&](const Change::Side& side) {
      return with_remark(format_measure(side.level, change.figure.metric.unit), side.detail);
    };
    table.rows.push_back({change.figure.label, level_text(change.before), level_text(change.after),
                          as_percent_change(change.difference.ratio.median),
                          change_interval(change), kOutcomeNames(change.outcome()),
                          warnings_by_side(change)});
  }
  const auto is_unwarned = [](const Table::Row& row) { return row.back().empty(); };
  if (std::ranges::all_of(table.rows, is_unwarned)) {
    table.header.pop_back();
    for (Table::Row& row : table.rows) row.pop_back();
  }
  return table;
}

std::string changes_csv(const Changes& changes) {
  std::string text = csv_line({"benchmark", "figure", "metric", "unit", "before", "after", "ratio",
                               "ci_low", "ci_high", "p", "outcome", "basis", "runs_before",
                               "runs_after", "warnings_before", "warnings_after"});
  for (const Change& change : changes.figures) {
    const Figure& figure = change.figure;
    const Estimate& ratio = change.difference.ratio;
    text += csv_line(
        {figure.benchmark, figure.key, figure.metric.name, figure.metric.unit,
         csv_number(change.before.level), csv_number(change.after.level), csv_number(ratio.median),
         ratio.interval ? csv_number(ratio.interval->low) : "",
         ratio.interval ? csv_number(ratio.interval->high) : "", csv_number(change.difference.p),
         kOutcomeNames(change.outcome()), kBasisNames(change.basis),
         std::to_string(change.before.runs), std::to_string(change.after.runs),
         warning_words(change.before.warnings, ";"), warning_words(change.after.warnings, ";")});
  }
  return text;
}

std::vector<std::string> regressions(const Changes& changes, double gate_percent) {
  std::vector<std::string> lines = changes.broken;
  for (const Change& change : changes.figures) {
    if (!change.is_regression(gate_percent)) continue;
    std::string line = describe_loss(change);
    if (change.outcome() == Change::Outcome::too_few)
      line += ", with too few repetitions to rule that out";
    lines.push_back(with_remark(line, warnings_by_side(change)));
  }
  return lines;
}

std::vector<std::string> undecided(const Changes& changes, double gate_percent) {
  std::vector<std::string> lines;
  for (const Change& change : changes.figures) {
    if (change.loss() <= gate_percent || change.is_regression(gate_percent)) continue;
    // A loss under the least gain is no difference, however many runs there are.
    if (differs_by(change.difference.ratio.median, kLeastGain))
      lines.push_back(describe_loss(change));
  }
  return lines;
}

std::vector<std::string> caveats(const Changes& changes) {
  if (changes.figures.empty()) return {};
  std::vector<std::string> lines{basis_of(changes)};
  if (const auto disagreement = disagreement_with_limits(changes)) lines.push_back(*disagreement);
  return lines;
}

}  // namespace numagauge
