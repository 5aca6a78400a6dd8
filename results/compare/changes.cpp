#include "results/compare/changes.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "results/analysis/format.hpp"
#include "results/compare/configuration.hpp"

namespace numagauge {
namespace {

Strings facts_of(const Context& context) {
  Strings facts = configuration_of(context);
  facts["host"] = context.host_name;
  for (const auto& [flag, value] : context.options)
    facts[is_operand(flag) ? flag : "--" + flag] = value;
  facts.erase("--layout");
  for (const auto& [name, value] : context.build) facts["numagauge " + name] = value;
  return facts;
}

// Benjamini and Hochberg's correction. With a thousand matrix cells, Bonferroni's would leave nine
// repetitions unable to show anything; if nothing changed, both err equally seldom.
void correct_for_number(std::vector<Change>& changes) {
  std::vector<Difference*> by_p;
  for (Change& change : changes) by_p.push_back(&change.difference);
  std::sort(by_p.begin(), by_p.end(), [](auto* a, auto* b) { return a->p < b->p; });
  double least = 1;
  for (std::size_t rank = by_p.size(); rank > 0; --rank) {
    Difference& difference = *by_p[rank - 1];
    difference.p = least = std::min(
        least, difference.p * static_cast<double>(by_p.size()) / static_cast<double>(rank));
    // It would have counted alone, so more samples may yet show it.
    if (difference.evidence == Evidence::real && difference.p > kAlpha) {
      difference.evidence = std::max(difference.ratio.median, 1 / difference.ratio.median) > 1.1
                                ? Evidence::too_few
                                : Evidence::none;
    }
  }
}

std::vector<std::string> broken_cases(const Summary& before, const Summary& after,
                                      bool same_topology) {
  std::set<std::string> was_ok;
  for (const Figure& figure : case_figures(before))
    was_ok.insert(same_topology ? figure.key : figure.benchmark);
  std::vector<std::string> broken;
  for (const BenchmarkSummary& benchmark : after.benchmarks) {
    for (const CaseSummary& one : benchmark.cases) {
      const std::string key = case_key(benchmark, one);
      if (is_faulty(one.status) && was_ok.contains(same_topology ? key : benchmark.info.name)) {
        broken.push_back(
            fmt::format("{} is now {}: {}", key, kStatusNames(one.status), one.reason));
      }
    }
  }
  return broken;
}

}  // namespace

double Change::loss() const { return 100 * before.loss(difference.ratio.median, 1); }

std::string Change::outcome() const {
  if (difference.evidence == Evidence::too_few) return "too few repetitions";
  if (difference.evidence == Evidence::none) return "no difference";
  return loss() > 0 ? "worse" : "better";
}

Changes compare(const Summary& before, const Summary& after) {
  Changes changes{{before.title(), after.title()},
                  topology_of(before.context.mapping) == topology_of(after.context.mapping)};
  if (changes.names[0] == changes.names[1]) changes.names = {before.folder, after.folder};
  const Strings was = facts_of(before.context);
  Strings all = facts_of(after.context);
  const Strings is = all;
  all.insert(was.begin(), was.end());
  for (const auto& [name, ignored] : all) {
    if (!same_setting(name, lookup(was, name), lookup(is, name)))
      changes.settings.push_back(
          {name, lookup(was, name).value_or(""), lookup(is, name).value_or("")});
  }

  const auto figures_of = changes.same_topology ? case_figures : machine_figures;
  std::unordered_map<std::string, Figure> later;
  for (Figure& figure : figures_of(after)) later.emplace(figure.key, figure);
  for (Figure& figure : figures_of(before)) {
    auto partner = later.extract(figure.key);
    changes.unmatched += partner ? 0 : 1;
    if (!partner) continue;
    const Difference difference = differ(partner.mapped().metric.samples, figure.metric.samples, 1);
    changes.figures.push_back({std::move(figure), std::move(partner.mapped()), difference});
  }
  changes.unmatched += later.size();
  correct_for_number(changes.figures);
  changes.broken = broken_cases(before, after, changes.same_topology);
  return changes;
}

std::string Changes::headline() const {
  std::map<std::string, int> counts;
  for (const Change& change : figures) ++counts[change.outcome()];
  std::vector<std::string> sentences;
  if (!same_topology) {
    sentences.emplace_back(
        "The topologies differ, so cases are not paired by id: latency is compared by class of "
        "distance, bandwidth by socket and machine, and each application at its best placement.");
  }
  sentences.push_back(fmt::format("From {} to {}, of {} {} better, {} worse and {} no different.",
                                  names[0], names[1], count_of(figures.size(), "figure"),
                                  counts["better"], counts["worse"], counts["no difference"]));
  if (counts["too few repetitions"] > 0)
    sentences.push_back(
        fmt::format("For {}, too few repetitions to decide.", counts["too few repetitions"]));
  if (unmatched > 0)
    sentences.push_back(
        fmt::format("{} in only one of the runs; the same --size and options make them comparable.",
                    count_of(unmatched, "figure")));
  return join(sentences, " ");
}

Table Changes::settings_table() const {
  Table table{{"setting", names[0], names[1]}, {}, 3};
  for (const auto& [name, was, is] : settings)
    table.rows.push_back({name, was.empty() ? "-" : was, is.empty() ? "-" : is});
  return table;
}

Table Changes::figures_table() const {
  constexpr std::size_t kFew = 40;
  Table table{{"figure", "before", "after", "change", "95% interval", ""}, {}};
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  const auto show = [](const Figure& figure) {
    return format_measure(figure.metric.estimate.median, figure.metric.unit) +
           (figure.detail.empty() ? "" : fmt::format(" ({})", figure.detail));
  };
  for (const Change& change : figures) {
    if (figures.size() > kFew && change.difference.evidence == Evidence::none) continue;
    const Estimate& ratio = change.difference.ratio;
    table.rows.push_back(
        {change.before.label, show(change.before), show(change.after), percent(ratio.median),
         ratio.interval ? percent(ratio.interval->low) + " to " + percent(ratio.interval->high)
                        : "-",
         change.outcome()});
  }
  return table;
}

std::vector<std::string> Changes::regressions(double percent) const {
  std::vector<std::string> found = broken;
  for (const Change& change : figures) {
    if (change.loss() <= percent || change.difference.evidence == Evidence::none) continue;
    found.push_back(fmt::format("{} is {:.1f}% worse{}", change.before.label, change.loss(),
                                change.difference.evidence == Evidence::too_few
                                    ? ", with too few repetitions to rule that out"
                                    : ""));
  }
  return found;
}

}  // namespace numagauge
