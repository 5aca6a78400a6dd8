#include <algorithm>

#include "base/files.hpp"
#include "base/json.hpp"
#include "cli/folders.hpp"
#include "results/compare/acceptance.hpp"
#include "results/compare/changes.hpp"
#include "results/report/terminal.hpp"

namespace numagauge::cli {
namespace {

// What a comparison prints, in both forms.
struct Outcome {
  std::string text;
  Json json;
  int status = kDone;
};

Json estimate_json(const Estimate& estimate) {
  return {{"median", estimate.median},
          {"ci_low", estimate.interval ? Json(estimate.interval->low) : Json()},
          {"ci_high", estimate.interval ? Json(estimate.interval->high) : Json()}};
}

Json contest_json(const std::string& benchmark, const Contest& contest, const Context& context) {
  const Ranking& ranking = contest.ranking;
  Json ranks = Json::array();
  for (const CaseSummary* one : ranking.measured()) {
    const Difference gain = ranking.gain(*one, *ranking.baseline());
    Json& entry = ranks.emplace_back(estimate_json(one->find(ranking.metric())->estimate));
    entry.update({{"placement", ranking.name(*one)},
                  {"case", one->name},
                  {"unit", one->find(ranking.metric())->unit},
                  {"speedup", estimate_json(gain.ratio)},
                  {"p", gain.p},
                  {"significant", gain.evidence == Evidence::real}});
  }
  const Verdict verdict = judge(contest, context);
  const auto or_null = [](const std::string& name) { return name.empty() ? Json() : Json(name); };
  return {{"benchmark", benchmark},
          {"subject", verdict.subject},
          {"metric", ranking.metric()},
          {"baseline",
           ranking.baseline() == nullptr ? Json() : Json(ranking.name(*ranking.baseline()))},
          {"winner", or_null(verdict.winner)},
          {"recommended", or_null(verdict.recommended)},
          {"too_few_repetitions", ranking.too_few()},
          {"verdict", verdict.text},
          {"how", verdict.how},
          {"ranking", ranks}};
}

Outcome rank_one(const Summary& summary) {
  const Verdicts verdicts = judge(summary);
  Outcome outcome{
      "",
      {{"run", summary.folder}, {"preamble", verdicts.preamble}, {"applications", Json::array()}}};
  for (const BenchmarkSummary& benchmark : summary.benchmarks) {
    const std::vector<Contest> all = contests(benchmark);
    for (const Contest& contest : all)
      outcome.json["applications"].push_back(
          contest_json(benchmark.info.name, contest, summary.context));
    if (!all.empty() || verdicts.each.empty())
      outcome.text += benchmark_text(benchmark, summary.context, true);
  }
  outcome.text += verdicts.each.empty()
                      ? "This run has no application, so there are no placements to rank.\n"
                      : verdict_text(verdicts);
  return outcome;
}

Outcome show_changes(const Changes& changes, std::optional<double> tolerated) {
  Outcome outcome{
      changes.settings.empty() ? "No setting differs.\n\n" : changes.settings_table().text() + '\n',
      {{"before", changes.names[0]},
       {"after", changes.names[1]},
       {"same_topology", changes.same_topology},
       {"summary", changes.headline()},
       {"settings", Json::array()},
       {"figures", Json::array()},
       {"broken", changes.broken}}};
  for (const auto& [name, was, is] : changes.settings)
    outcome.json["settings"].push_back({{"name", name}, {"before", was}, {"after", is}});
  for (const Change& change : changes.figures) {
    outcome.json["figures"].push_back({{"figure", change.before.key},
                                       {"metric", change.before.metric.name},
                                       {"unit", change.before.metric.unit},
                                       {"before", change.before.metric.estimate.median},
                                       {"after", change.after.metric.estimate.median},
                                       {"ratio", estimate_json(change.difference.ratio)},
                                       {"p", change.difference.p},
                                       {"outcome", change.outcome()}});
  }
  if (const Table figures = changes.figures_table(); !figures.rows.empty())
    outcome.text += figures.text(SIZE_MAX) + '\n';
  outcome.text += wrap(changes.headline()) + '\n';
  if (tolerated && changes.figures.empty())
    throw InputError(
        "the runs have no figure in common, so no regression could show; run both with the same "
        "options");
  const std::vector<std::string> regressions =
      tolerated ? changes.regressions(*tolerated) : changes.broken;
  for (const std::string& line : regressions) outcome.text += fmt::format("Regression: {}\n", line);
  if (tolerated) outcome.json["regressions"] = regressions;
  if (tolerated && !regressions.empty()) outcome.status = kFaulty;
  return outcome;
}

Outcome survey(const Fleet& fleet) {
  const std::vector<Finding> findings = fleet.findings();
  Outcome outcome{"",
                  {{"summary", fleet.headline(findings)},
                   {"groups", Json::array()},
                   {"findings", Json::array()}}};
  for (const HostGroup& group : fleet.groups()) {
    std::vector<std::string> names;
    for (const std::size_t host : group.hosts) names.push_back(fleet.hosts()[host].name);
    outcome.json["groups"].push_back({{"title", group.title}, {"hosts", names}});
    outcome.text +=
        fmt::format("{}: {}, the first on {}\n{}\n", group.title, count_of(names.size(), "run"),
                    names.front(), verdict_text(fleet.verdicts(group)));
  }
  for (const Finding& finding : findings) {
    outcome.json["findings"].push_back(
        {{"host", finding.host}, {"kind", finding.kind}, {"text", finding.text}});
    outcome.text += finding.text + '\n';
  }
  outcome.text += fleet.headline(findings) + '\n';
  return outcome;
}

Outcome accept(const std::vector<Acceptance>& hosts) {
  constexpr std::size_t kMostReasons = 3;
  Outcome outcome{"", {{"hosts", Json::array()}}};
  std::vector<std::string> again;
  for (const Acceptance& host : hosts) {
    outcome.json["hosts"].push_back(
        {{"host", host.host}, {"outcome", host.outcome}, {"reasons", host.reasons}});
    outcome.text += fmt::format("{:<8}{}\n", host.outcome, host.host);
    for (std::size_t index = 0; index < std::min(host.reasons.size(), kMostReasons); ++index)
      outcome.text += fmt::format("          {}\n", host.reasons[index]);
    if (host.reasons.size() > kMostReasons)
      outcome.text += fmt::format("          and {} more; --json lists them\n",
                                  host.reasons.size() - kMostReasons);
    if (host.outcome != "PASS" && std::count(again.begin(), again.end(), host.host) == 0)
      again.push_back(host.host);
  }
  outcome.json["rerun"] = again;
  outcome.text += again.empty()
                      ? "All pass.\n"
                      : fmt::format("Re-run with: --nodes {}\n", shell_word(join(again, ",")));
  outcome.status = again.empty() ? kDone : kFaulty;
  return outcome;
}

std::optional<double> percentage(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  std::string text = arguments.get(name);
  if (text.ends_with('%')) text.pop_back();
  const auto value = to_number(text);
  if (!value || *value < 0 || *value > 1e6)
    throw InputError("--{}: '{}' is not a percentage; write it like 5", name, arguments.get(name));
  return value;
}

int compare_runs(const Arguments& arguments) {
  const std::optional<double> tolerated = percentage(arguments, "fail-on-regression");
  const std::optional<double> margin = percentage(arguments, "margin");
  const Folders folders(arguments);
  if (tolerated && (folders.paths.size() != 2 || folders.is_fleet() || arguments.has("expect")))
    throw InputError("--fail-on-regression compares two runs; name the earlier and the later");
  if (margin && !arguments.has("write-expect"))
    throw InputError("--margin is for --write-expect; add that, or leave it out");
  if (arguments.has("write-expect")) {
    if (folders.paths.size() != 1)
      throw InputError("--write-expect takes one run that is known to be good; name only that");
    const std::string text = expectations_from(folders.load(0), margin.value_or(10));
    check_writable(arguments.get("write-expect"));
    write_file(arguments.get("write-expect"), text);
    warn(fmt::format("written; check other runs with: numagauge compare --expect {} DIR...",
                     shell_word(arguments.get("write-expect"))));
    return kDone;
  }
  const Outcome outcome = [&] {
    if (arguments.has("expect"))
      return accept(check_fleet(folders.load_fleet(), arguments.get("expect")));
    if (folders.is_fleet()) return survey(folders.load_fleet());
    if (folders.paths.size() == 1) return rank_one(folders.load(0));
    const Summary before = folders.load(0);
    return show_changes(compare(before, folders.load(1)), tolerated);
  }();
  print(arguments.has("json") ? dump(outcome.json, 2) + '\n' : outcome.text);
  return outcome.status;
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Rank one run's placements, show what changed between two, or find a fleet's outliers",
          "DIR...",
          {kJsonOption,
           {"fail-on-regression", "PERCENT",
            "exit 1 if the second run is worse than the first by more than this"},
           {"expect", "FILE.toml",
            "check each host's configuration and figures; exit 1 unless all pass"},
           {"write-expect", "FILE.toml", "write such a file from a run that is known to be good"},
           {"margin", "PERCENT", "how much worse than that run a figure may be (10)"}},
          compare_runs};
}

}  // namespace numagauge::cli
