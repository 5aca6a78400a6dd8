#include "results/health/health.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/analysis/warnings.hpp"
#include "results/health/checks.hpp"
#include "results/health/machine_figures.hpp"
#include "results/health/mode.hpp"

namespace numagauge::diagnosis {
namespace {

// "a, b or c"
std::string listed(std::vector<std::string> items) {
  const std::string last = items.back();
  items.pop_back();
  return join_present({join(items), last}, " or ");
}

// A run in which no figures could be compared is still too noisy if its headline figures are.
void doubt_spoilt_figures(const std::vector<MachineFigure>& figures, Ledger& ledger) {
  if (ledger.has_compared_figures) return;
  for (const MachineFigure& figure : figures) {
    for (const Warning warning : {Warning::disturbed, Warning::throttled, Warning::noisy}) {
      if (!figure.warnings.contains(warning)) continue;
      ledger.warnings.insert(warning);
      ledger.undecided = {"the memory"};
    }
  }
}

std::string undecided_note(const Ledger& ledger) {
  std::vector<std::string> causes;
  if (ledger.lacks_samples) causes.emplace_back("It has too few repetitions; use at least 3.");
  for (const Warning warning : ledger.warnings) {
    causes.push_back(
        fmt::format("Some cases are {}: {}.", kWarningNames(warning), explain_warning(warning)));
  }
  if (causes.empty()) {
    causes.emplace_back(
        "Its intervals are too wide; run on a quieter machine, or raise --repetitions.");
  }
  return fmt::format("This run cannot rule out a {}fault in {}. {}",
                     ledger.findings.empty() ? "" : "further ", listed(ledger.undecided),
                     join(causes, " "));
}

void note_gaps(const Survey& survey, Ledger& ledger) {
  const MachineRecord& machine = survey.context.mapping.machine;
  const bool has_streams = survey.peak || !survey.bandwidth.routes.empty();
  if (has_streams && !survey.uses_all_cores()) {
    ledger.notes.push_back(fmt::format(
        "Bandwidth is not judged, as the streams did not have one thread on each of the machine's "
        "{}. For that, run on the whole machine, without --layout and --threads.",
        count_of(machine.all_cores, "core")));
  }
  std::vector<std::string> absent;
  if (survey.latency.routes.empty()) absent.emplace_back("latency");
  if (survey.bandwidth.routes.empty()) absent.emplace_back("bandwidth");
  if (absent.empty()) return;
  if (survey.has_cached_probes && survey.context.options.contains(axis_name::kSize)) {
    ledger.notes.push_back(fmt::format(
        "The run has no matrix of the memory's {}, since the caches hold a set of that --size. "
        "'numagauge run --preset machine' without --size measures all that the verdict uses.",
        join(absent, " or ")));
    return;
  }
  ledger.notes.push_back(fmt::format(
      "The run has no matrix of the memory's {}; {} measures all that the verdict uses.",
      join(absent, " or "),
      survey.is_imported() ? "MLC without options" : "'numagauge run --preset machine'"));
}

Health::Outcome outcome_of(const Ledger& ledger) {
  if (!ledger.findings.empty()) return Health::Outcome::unhealthy;
  if (!ledger.undecided.empty() || !ledger.open_questions.empty())
    return Health::Outcome::cannot_tell;
  // Evenly fitted memory may still be slow, so it alone earns no clean bill.
  return ledger.has_compared_figures ? Health::Outcome::healthy : Health::Outcome::unchecked;
}

std::string outcome_sentence(const Ledger& ledger) {
  switch (outcome_of(ledger)) {
    case Health::Outcome::healthy:
      return fmt::format("Healthy: no fault shows in {}.", listed(ledger.checked));
    case Health::Outcome::unhealthy:
      return fmt::format("Not healthy: {}.", count_of(ledger.findings.size(), "finding"));
    case Health::Outcome::cannot_tell:
      if (ledger.undecided.empty()) return "Cannot tell whether it is healthy.";
      return "Cannot tell whether it is healthy, as the run is too noisy or too short.";
    case Health::Outcome::unchecked:
      break;
  }
  return "No finding, but this run holds nothing to check its figures against.";
}

std::string mode_sentence(const Survey& survey, const std::string& mode) {
  if (mode.empty()) return "";
  const int sockets = count_sockets(survey.context.mapping.machine);
  std::string sentence = fmt::format("The mode is {}, on {}", mode, count_of(sockets, "socket"));
  if (survey.is_virtual()) sentence += ", as the hypervisor shows it";
  if (lookup(survey.context.settings, kSocketSource) == kSocketsInferred)
    sentence += ", as far as the matrices show";
  return sentence + '.';
}

std::string interval_text(const MachineFigure& figure) {
  const std::optional<Interval>& interval = figure.level.interval;
  if (figure.unit != "fraction" || !interval) return format_interval(figure.level, figure.unit);
  return fmt::format("{:.0f} to {:.0f}%", 100 * interval->low, 100 * interval->high);
}

}  // namespace
}  // namespace numagauge::diagnosis

namespace numagauge {

std::string MachineFigure::text() const {
  if (unit == "fraction") return fmt::format("{:.0f}%", 100 * level.median);
  return format_measure(level.median, unit);
}

const MachineFigure* Health::find(std::string_view key) const {
  const auto found = std::ranges::find(figures, key, &MachineFigure::key);
  return found == figures.end() ? nullptr : &*found;
}

bool is_probe(const BenchmarkInfo& benchmark) {
  const std::vector<MetricName> of_probes{metric::kLatency, metric::kBandwidth, metric::kTraffic,
                                          metric::kSlowdown, metric::kRelativeCost};
  return is_among(benchmark.metric, of_probes);
}

std::optional<Health> judge_machine(const Summary& summary) {
  using namespace diagnosis;
  if (std::ranges::none_of(summary.benchmarks, is_probe, &BenchmarkSummary::info))
    return std::nullopt;
  const Survey survey(summary);
  Health health{.mode = mode_name(survey), .figures = headline_figures(survey)};
  Ledger ledger;
  check_machine(survey, ledger);
  doubt_spoilt_figures(health.figures, ledger);
  note_gaps(survey, ledger);

  // MLC's rows show the mode only where the nodes are what they seem.
  const auto flat = MachineFinding::Kind::flat_matrix;
  if (survey.is_imported() && std::ranges::count(ledger.findings, flat, &MachineFinding::kind) > 0)
    health.mode.clear();
  health.outcome = outcome_of(ledger);
  health.headline =
      join_present({outcome_sentence(ledger), mode_sentence(survey, health.mode)}, " ");
  health.findings = ledger.findings;
  if (!ledger.undecided.empty()) health.notes.push_back(undecided_note(ledger));
  for (const std::string& note : ledger.open_questions) health.notes.push_back(note);
  for (const std::string& note : ledger.notes) health.notes.push_back(note);
  return health;
}

Table health_table(const Health& health) {
  const bool has_intervals = std::ranges::any_of(health.figures, [](const MachineFigure& figure) {
    return figure.level.interval.has_value();
  });
  Table table{.header = {"figure", "median"}};
  if (has_intervals) table.header.emplace_back("95% interval");
  table.header.emplace_back("");
  for (const MachineFigure& figure : health.figures) {
    Table::Row row{figure.label, figure.text()};
    if (has_intervals) row.push_back(diagnosis::interval_text(figure));
    row.push_back(join_present({figure.detail, warning_words(figure.warnings)}, "; "));
    table.rows.push_back(row);
  }
  return table;
}

}  // namespace numagauge
