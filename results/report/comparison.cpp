#include "results/report/comparison.hpp"

#include <algorithm>

#include "base/json.hpp"
#include "results/analysis/field.hpp"
#include "results/analysis/grouping.hpp"
#include "results/compare/findings.hpp"
#include "results/records/record_json.hpp"
#include "results/report/change_text.hpp"
#include "results/report/terminal.hpp"

namespace numagauge {
namespace {

// A slow host breaks hundreds of limits, and the first few tell the story.
constexpr std::size_t kMostLinesShown = 3;

std::vector<std::string> first_few(std::vector<std::string> lines) {
  if (lines.size() <= kMostLinesShown) return lines;
  const std::size_t more = lines.size() - kMostLinesShown;
  lines.resize(kMostLinesShown);
  lines.push_back(fmt::format("and {} more; --json lists them", more));
  return lines;
}

std::string printed(const Json& json) { return dump(json, 2) + '\n'; }

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json estimate_json(const Estimate& level) {
  return {{"median", level.median},
          {"ci_low", level.interval ? Json(level.interval->low) : Json()},
          {"ci_high", level.interval ? Json(level.interval->high) : Json()}};
}

Json rival_json(const Ranking& ranking, const CaseSummary& rival) {
  const Difference gain = ranking.gain(rival, *ranking.baseline());
  Json json = estimate_json(ranking.figure(rival).estimate);
  json["placement"] = ranking.name(rival);
  json["case"] = rival.name;
  json["unit"] = ranking.figure(rival).unit;
  json["speedup"] = estimate_json(gain.ratio);
  const bool is_dropped = is_among(&rival, ranking.dropped());
  json["dropped"] = is_dropped;
  json["p"] = is_dropped ? 1.0 : gain.p;
  json["significant"] = !is_dropped && gain.evidence == Evidence::real;
  json["treated_alike"] = is_fair_pair(ranking, rival, *ranking.baseline());
  json["warnings"] = warnings_json(rival.warnings);
  return json;
}

Json recipe_json(const std::optional<Recipe>& recipe) {
  if (!recipe) return {};
  return {{"shell", recipe->shell}, {"slurm", text_or_null(recipe->slurm)}};
}

Json contest_json(const std::string& benchmark, const Contest& contest, const Context& context) {
  const Ranking& ranking = contest.ranking;
  Json rivals = Json::array();
  for (const CaseSummary* rival : ranking.measured()) rivals.push_back(rival_json(ranking, *rival));
  for (const CaseSummary* rival : ranking.dropped()) rivals.push_back(rival_json(ranking, *rival));
  const CaseSummary* baseline = ranking.baseline();
  const Verdict verdict = judge(contest, context);
  return {{"benchmark", benchmark},
          {"subject", verdict.subject},
          {"metric", ranking.metric().text()},
          {"baseline", baseline == nullptr ? Json() : Json(ranking.name(*baseline))},
          {"winner", text_or_null(verdict.winner)},
          {"recommended", text_or_null(verdict.recommended)},
          {"too_few_repetitions", ranking.too_few()},
          {"verdict", verdict.text},
          {"how", verdict.how.text},
          {"recipe", recipe_json(verdict.recipe)},
          {"portable_rival", text_or_null(verdict.portable_rival)},
          {"portable_recipe", recipe_json(verdict.portable_recipe)},
          {"warnings", warnings_json(verdict.warnings)},
          {"ranking", rivals}};
}

Json warned_cases_json(const Summary& summary) {
  Json cases = Json::array();
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    for (const CaseSummary& result : benchmark.cases) {
      if (result.warnings.empty()) continue;
      cases.push_back({{"benchmark", benchmark.info.name},
                       {"case", result.name},
                       {"warnings", warnings_json(result.warnings)}});
    }
  }
  return cases;
}

Json health_json(const Health& health) {
  Json figures = Json::object();
  for (const MachineFigure& figure : health.figures) {
    Json json = estimate_json(figure.level);
    json["unit"] = figure.unit;
    json["label"] = figure.label;
    json["detail"] = figure.detail;
    json["warnings"] = warnings_json(figure.warnings);
    figures[figure.key] = json;
  }
  Json findings = Json::array();
  for (const MachineFinding& finding : health.findings) {
    findings.push_back({{"kind", kMachineFindingNames(finding.kind)},
                        {"text", finding.text},
                        {"remedy", finding.remedy},
                        {"banks", finding.banks}});
  }
  return {{"outcome", kHealthNames(health.outcome)},
          {"verdict", health.headline},
          {"mode", text_or_null(health.mode)},
          {"figures", figures},
          {"findings", findings},
          {"notes", health.notes}};
}

Json change_json(const Change& change) {
  return {{"figure", change.figure.key},
          {"metric", change.figure.metric.name},
          {"unit", change.figure.metric.unit},
          {"before", change.before.level},
          {"after", change.after.level},
          {"ratio", estimate_json(change.difference.ratio)},
          {"p", change.difference.p},
          {"outcome", kOutcomeNames(change.outcome())},
          {"basis", kBasisNames(change.basis)},
          {"warnings_before", warnings_json(change.before.warnings)},
          {"warnings_after", warnings_json(change.after.warnings)}};
}

Json changes_json(const Changes& changes) {
  Json settings = Json::array();
  for (const auto& [name, was, is] : changes.settings)
    settings.push_back({{"name", name}, {"before", was}, {"after", is}});
  Json figures = Json::array();
  for (const Change& change : changes.figures) figures.push_back(change_json(change));
  return {{"before", changes.before.name},
          {"after", changes.after.name},
          {"before_runs", changes.before.folders},
          {"after_runs", changes.after.folders},
          {"same_topology", changes.same_topology},
          {"summary", changes_headline(changes)},
          {"caveats", caveats(changes)},
          {"settings", settings},
          {"figures", figures},
          {"broken", changes.broken}};
}

std::string tested_changes_text(const Changes& changes) {
  const Table figures = figures_table(changes);
  std::string text = figures.rows.empty() ? "" : figures.text(SIZE_MAX) + '\n';
  text += wrap(changes_headline(changes)) + '\n';
  for (const std::string& caveat : caveats(changes)) text += wrap(caveat) + '\n';
  return text;
}

std::string undecided_text(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : first_few(lines)) text += fmt::format("Undecided: {}\n", line);
  if (text.empty()) return "";
  return text + "Chance or drift could explain these, so they pass; more runs would decide.\n";
}

std::string host_text(const Acceptance& host) {
  std::string text = fmt::format("{:<8}{}\n", kAcceptanceNames(host.outcome), host.host);
  for (const std::string& reason : first_few(host.reasons))
    text += fmt::format("          {}\n", reason);
  for (const std::string& doubt : first_few(host.doubts))
    text += fmt::format("          in doubt: {}\n", doubt);
  return text;
}

}  // namespace

Comparison show_ranking(const Summary& summary) {
  const Verdicts verdicts = judge(summary);
  const std::optional<Health> health = judge_machine(summary);
  std::string text = health ? health_text(*health) : "";
  Json applications = Json::array();
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    const std::vector<Contest> rivalries = contests(benchmark);
    for (const Contest& contest : rivalries)
      applications.push_back(contest_json(benchmark.info.name, contest, summary.context));
    // Probes are shown only where there is no verdict to distract from.
    if (!rivalries.empty() || verdicts.each.empty())
      text += benchmark_text(benchmark, summary.context, RivalOrder::ranked);
  }
  text += verdict_text(verdicts);
  if (verdicts.each.empty() && !health)
    text += "This run has no application, so there are no placements to rank.\n";
  const Json json{{"run", summary.folder},
                  {"preamble", verdicts.preamble},
                  {"applications", applications},
                  {"warnings", warned_cases_json(summary)},
                  {"machine", health_json(health.value_or(Health{}))}};
  return {text, printed(json)};
}

Comparison show_changes(const Changes& changes, const MachinePair& machines,
                        std::optional<double> gate_percent) {
  std::string text;
  if (!machines.figures.rows.empty()) text += machines.figures.text() + '\n';
  for (const std::string& paragraph : machines.modes) text += wrap(paragraph) + "\n\n";
  text += changes.settings.empty() ? "No setting differs.\n" : settings_table(changes).text();
  text += '\n';
  const bool is_one_pair = changes.before.folders.size() + changes.after.folders.size() == 2;
  if (machines.has_import && is_one_pair && !gate_percent) {
    text += "An imported run has one reading of each figure, so no difference here is tested.\n";
  } else {
    text += tested_changes_text(changes);
  }

  Json json = changes_json(changes);
  json["modes"] = machines.modes;
  std::vector<std::string> failures = changes.broken;
  if (gate_percent) {
    failures = regressions(changes, *gate_percent);
    const std::vector<std::string> open_questions = undecided(changes, *gate_percent);
    json["regressions"] = failures;
    json["undecided"] = open_questions;
    text += undecided_text(open_questions);
  }
  for (const std::string& line : failures) text += fmt::format("Regression: {}\n", line);
  return {text, printed(json), !gate_percent || failures.empty()};
}

Comparison show_fleet(const Fleet& fleet) {
  std::string text;
  Json groups = Json::array();
  for (const HostGroup& group : fleet.groups()) {
    std::vector<std::string> names;
    for (const Host* host : group.hosts) names.push_back(host->name);
    groups.push_back({{"title", group.title}, {"hosts", names}});
    text += fmt::format("{}: {}, the first on {}\n{}\n", group.title, count_of(names.size(), "run"),
                        names.front(), verdict_text(fleet.verdicts(group)));
  }
  const std::vector<Finding> findings = findings_of(fleet);
  Json listed = Json::array();
  for (const Finding& finding : findings) {
    listed.push_back({{"host", finding.host},
                      {"kind", kFindingKindNames(finding.kind)},
                      {"text", finding.text}});
    text += finding.text + '\n';
  }
  const std::string headline = fleet_headline(fleet, findings);
  const Json json{{"summary", headline}, {"groups", groups}, {"findings", listed}};
  return {text + headline + '\n', printed(json)};
}

Comparison show_acceptance(const std::vector<Acceptance>& hosts) {
  std::string text;
  Json listed = Json::array();
  std::vector<std::string> rerun;
  for (const Acceptance& host : hosts) {
    listed.push_back({{"host", host.host},
                      {"outcome", kAcceptanceNames(host.outcome)},
                      {"reasons", host.reasons},
                      {"doubts", host.doubts}});
    text += host_text(host);
    if (host.outcome != Acceptance::Outcome::pass && !is_among(host.host, rerun))
      rerun.push_back(host.host);
  }
  std::vector<std::string> notes;
  if (std::ranges::any_of(hosts, &Acceptance::broke_a_limit)) {
    notes.emplace_back(
        "Limits are fixed and allow nothing for drift, so a comparison with the good run may find "
        "no difference. To learn whether a host is really slower, measure both three times and "
        "use --before DIR... --after DIR...");
    text += wrap(notes.back()) + '\n';
  }
  if (rerun.empty()) {
    text += "All pass.\n";
  } else {
    text += fmt::format("Re-run with: --nodes {}\n", shell_word(join(rerun, ",")));
  }
  const Json json{{"hosts", listed}, {"rerun", rerun}, {"caveats", notes}};
  return {text, printed(json), rerun.empty()};
}

}  // namespace numagauge
