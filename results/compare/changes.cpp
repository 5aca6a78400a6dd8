#include "results/compare/changes.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "results/analysis/grouping.hpp"
#include "results/compare/configuration.hpp"

namespace numagauge {
namespace {

using Runs = std::vector<Summary>;

// A change of this size is never called "no difference" merely for want of evidence.
constexpr double kLargeChange = 0.1;

std::string common_topology(const Runs& runs) {
  std::string topology = topology_of(runs.front().context.mapping);
  for (const Summary& run : runs) {
    if (topology_of(run.context.mapping) == topology) continue;
    throw InputError(
        "{} and {} differ in layout or topology, so they are no repeats of one run; give each side "
        "runs of one machine and layout",
        runs.front().folder, run.folder);
  }
  return topology;
}

// A side is named by its label or host, unless that would not tell it from the other.
Changes::Side describe_side(const Runs& runs, const Runs& other_side) {
  Changes::Side side{runs.front().title(), {}};
  bool title_tells = side.name != other_side.front().title();
  for (const Summary& run : runs) {
    side.folders.push_back(run.folder);
    if (run.title() != side.name) title_tells = false;
  }
  if (title_tells) return side;
  side.name = runs.front().folder;
  if (runs.size() > 1) side.name += fmt::format(" and {} more", runs.size() - 1);
  return side;
}

// The configuration, and all else that a user may have changed between two runs.
Strings circumstances_of(const Context& context) {
  Strings circumstances = configuration_of(context);
  circumstances["host"] = context.host_name;
  for (const auto& [option, value] : context.options)
    circumstances[is_operand(option) ? option : "--" + option] = value;
  // The configuration has the layout already.
  circumstances.erase("--layout");
  for (const auto& [name, value] : context.build) circumstances["numagauge " + name] = value;
  return circumstances;
}

std::vector<Strings> circumstances_of(const Runs& runs) {
  std::vector<Strings> all;
  for (const Summary& run : runs) all.push_back(circumstances_of(run.context));
  return all;
}

std::vector<Setting> distinct_values(const std::string& name, const std::vector<Strings>& runs) {
  std::vector<Setting> values;
  for (const Strings& run : runs) {
    const Setting value = lookup(run, name);
    const auto is_same = [&](const Setting& known) { return same_setting(name, known, value); };
    if (std::ranges::none_of(values, is_same)) values.push_back(value);
  }
  return values;
}

std::string describe_values(const std::vector<Setting>& values) {
  if (values.size() == 1) return values.front().value_or("");
  std::vector<std::string> texts;
  for (const Setting& value : values) texts.push_back(value.value_or("not set"));
  return join(texts, " or ");
}

std::vector<SettingChange> changed_settings(const Runs& before, const Runs& after) {
  const std::vector<Strings> earlier = circumstances_of(before);
  const std::vector<Strings> later = circumstances_of(after);
  std::vector<Strings> all = earlier;
  all.insert(all.end(), later.begin(), later.end());
  std::set<std::string> names;
  for (const Strings& run : all) {
    for (const auto& [name, value] : run) names.insert(name);
  }
  std::vector<SettingChange> changed;
  for (const std::string& name : names) {
    if (distinct_values(name, all).size() == 1) continue;
    changed.push_back({name, describe_values(distinct_values(name, earlier)),
                       describe_values(distinct_values(name, later))});
  }
  return changed;
}

// A side's figures, each with its value in every run that has it.
struct SideFigures {
  std::vector<std::string> keys;  // in order of appearance
  std::unordered_map<std::string, std::vector<Figure>> by_key;
};

SideFigures gather_figures(const Runs& runs, bool by_id) {
  SideFigures side;
  for (const Summary& run : runs) {
    std::set<std::string> seen;
    for (const Figure& figure : by_id ? case_figures(run) : machine_figures(run)) {
      // Two contests of a run may share a key, and one run must not count as two.
      if (seen.contains(figure.key)) continue;
      seen.insert(figure.key);
      if (!side.by_key.contains(figure.key)) side.keys.push_back(figure.key);
      side.by_key[figure.key].push_back(figure);
    }
  }
  return side;
}

FigureInRuns in_runs(const std::vector<Figure>& figures) {
  FigureInRuns runs;
  for (const Figure& figure : figures) runs.push_back(&figure.metric);
  return runs;
}

Change::Side side_of_change(const std::vector<Figure>& figures) {
  Change::Side side{level_of(in_runs(figures)), figures.size(), figures.front().detail, {}};
  for (const Figure& figure : figures)
    side.warnings.insert(figure.warnings.begin(), figure.warnings.end());
  return side;
}

Change change_between(const std::vector<Figure>& before, const std::vector<Figure>& after) {
  const Shift shift = shift_between(in_runs(before), in_runs(after));
  return {before.front(), side_of_change(before), side_of_change(after), shift.difference,
          shift.basis};
}

// The change would have counted alone, but not among so many.
void withdraw_evidence(Change& change) {
  // Nine repetitions have a least p, which a single change among thousands cannot get under.
  const bool more_may_show_it = change.basis == Basis::repetitions &&
                                differs_by(change.difference.ratio.median, kLargeChange);
  change.difference.evidence = more_may_show_it ? Evidence::too_few : Evidence::none;
}

// Benjamini and Hochberg's correction. With a thousand matrix cells, Bonferroni's would leave nine
// repetitions unable to show anything; if nothing changed, both err equally seldom.
void correct_for_number(std::vector<Change>& changes) {
  std::vector<Change*> by_p;
  for (Change& change : changes) by_p.push_back(&change);
  std::ranges::sort(by_p, {}, [](const Change* change) { return change->difference.p; });
  const auto count = static_cast<double>(changes.size());
  double corrected = 1;
  for (std::size_t rank = by_p.size(); rank > 0; --rank) {
    Change& change = *by_p[rank - 1];
    corrected = std::min(corrected, change.difference.p * count / static_cast<double>(rank));
    change.difference.p = corrected;
    if (change.difference.evidence == Evidence::real && corrected > kAlpha)
      withdraw_evidence(change);
  }
}

// Across topologies cases have no partners, so any case counts whose benchmark had a figure.
std::vector<std::string> broken_cases(const Runs& before, const Runs& after, bool same_topology) {
  std::set<std::string> was_ok;
  for (const Summary& run : before) {
    for (const Figure& figure : case_figures(run))
      was_ok.insert(same_topology ? figure.key : figure.benchmark);
  }
  std::vector<std::string> broken;
  for (const Summary& run : after) {
    for (const BenchmarkSummary& benchmark : run.benchmarks) {
      for (const CaseSummary& result : benchmark.cases) {
        const std::string key = case_key(benchmark, result);
        const std::string& partner = same_topology ? key : benchmark.info.name;
        if (!is_faulty(result.status) || !was_ok.contains(partner)) continue;
        const std::string line =
            fmt::format("{} is now {}: {}", key, kStatusNames(result.status), result.reason);
        if (!is_among(line, broken)) broken.push_back(line);
      }
    }
  }
  return broken;
}

}  // namespace

double Change::loss() const { return 100 * figure.loss(difference.ratio.median, 1); }

Change::Outcome Change::outcome() const {
  if (difference.evidence == Evidence::too_few) return Outcome::too_few;
  if (difference.evidence == Evidence::real) return loss() > 0 ? Outcome::worse : Outcome::better;
  const bool is_large = differs_by(difference.ratio.median, kLargeChange);
  return is_large && basis != Basis::repetitions ? Outcome::within_drift : Outcome::no_difference;
}

bool Change::is_regression(double gate_percent) const {
  return loss() > gate_percent && difference.evidence != Evidence::none;
}

Changes compare(const std::vector<Summary>& before, const std::vector<Summary>& after) {
  Changes changes{describe_side(before, after), describe_side(after, before)};
  const std::string earlier_topology = common_topology(before);
  changes.same_topology = common_topology(after) == earlier_topology;
  changes.settings = changed_settings(before, after);

  const SideFigures earlier = gather_figures(before, changes.same_topology);
  const SideFigures later = gather_figures(after, changes.same_topology);
  for (const std::string& key : earlier.keys) {
    if (later.by_key.contains(key))
      changes.figures.push_back(change_between(earlier.by_key.at(key), later.by_key.at(key)));
  }
  changes.unmatched = earlier.keys.size() + later.keys.size() - 2 * changes.figures.size();
  correct_for_number(changes.figures);
  changes.broken = broken_cases(before, after, changes.same_topology);
  return changes;
}

}  // namespace numagauge
