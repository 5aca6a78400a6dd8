#include "results/health/modes.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"
#include "results/health/machine_figures.hpp"
#include "results/health/mode.hpp"

namespace numagauge::diagnosis {
namespace {

struct Mode {
  Health health;
  int nodes = 0;  // in a socket
};

std::optional<Mode> mode_of(const Summary& summary) {
  std::optional<Health> health = judge_machine(summary);
  const std::optional<int> nodes = nodes_per_socket(Survey(summary));
  if (!health || !nodes || health->mode.empty()) return std::nullopt;
  return Mode{std::move(*health), *nodes};
}

bool may_be_one_machine(const MachineRecord& first, const MachineRecord& second) {
  const bool is_named = first.model != kUnnamedProcessor && second.model != kUnnamedProcessor;
  return first.sockets == second.sockets && (!is_named || first.model == second.model);
}

// It was measured alike, and is better by at least the least gain, with intervals that lie apart.
bool is_clearly_better(const MachineFigure& figure, const MachineFigure& other) {
  const bool are_rates = figure.better == Better::higher;
  if ((are_rates && figure.label != other.label) || figure.warnings != other.warnings) return false;
  if (!differs_by(figure.level.median / other.level.median, kLeastGain)) return false;
  const Interval own = figure.level.interval_or_point();
  const Interval theirs = other.level.interval_or_point();
  return are_rates ? own.low > theirs.high : own.high < theirs.low;
}

// "local latency is 105 ns against 113 ns", if both are there and the first is clearly better.
std::string advantage(const std::string& what, const MachineFigure* figure,
                      const MachineFigure* other) {
  if (figure == nullptr || other == nullptr || !is_clearly_better(*figure, *other)) return "";
  return fmt::format("{} is {} against {}", what, figure->text(), other->text());
}

// These are measured with each thread on its own node's memory.
std::vector<std::string> advantages_when_local(const Health& health, const Health& other) {
  std::vector<std::string> clauses;
  for (const auto& [key, what] : {std::pair{kLocalLatency, "local latency"},
                                  std::pair{kMachineBandwidth, "the machine's bandwidth"},
                                  std::pair{kLoadedLatency, "the highest latency under load"}})
    clauses.push_back(advantage(what, health.find(key), other.find(key)));
  return clauses;
}

std::string fine_mode_text(const Mode& fine, const Mode& coarse) {
  const std::string evidence =
      join_present(advantages_when_local(fine.health, coarse.health), "; ");
  if (evidence.empty()) {
    return fmt::format(
        "{} shows no gain here, not even for programs that keep each thread's data on its own "
        "node.",
        fine.health.mode);
  }
  return fmt::format(
      "{} is better for programs that keep each thread's data on its own node, such as MPI ranks "
      "or pinned threads that initialise their own data: {}.",
      fine.health.mode, evidence);
}

std::string coarse_mode_text(const Mode& coarse, const Mode& fine) {
  const Health& own = coarse.health;
  const std::string evidence =
      join_present({advantage("the latency to the rest of the socket's memory",
                              own.find(kLocalLatency), fine.health.find(kSameSocketLatency)),
                    advantage("the bandwidth of data on one node", own.find(kNodeBandwidth),
                              fine.health.find(kNodeBandwidth))},
                   "; ");
  const std::string programs = "programs whose threads share their data, or that place none";
  std::string text =
      evidence.empty() ? fmt::format("{} is simpler for {}, but these runs show no gain for them.",
                                     own.mode, programs)
                       : fmt::format("{} is better for {}: {}.", own.mode, programs, evidence);
  const std::string also = join_present(advantages_when_local(own, fine.health), "; ");
  if (!also.empty()) text += fmt::format(" Even with data kept local, {}.", also);
  return text;
}

}  // namespace
}  // namespace numagauge::diagnosis

namespace numagauge {

Table side_by_side(const Summary& before, const Summary& after) {
  const std::optional<Health> earlier = judge_machine(before);
  const std::optional<Health> later = judge_machine(after);
  Table table{.header = {"machine", "before", "after", "change"}};
  if (!earlier || !later) return table;
  const auto with_label = [](const Health& health, const std::string& label) {
    const auto found = std::ranges::find(health.figures, label, &MachineFigure::label);
    return found == health.figures.end() ? nullptr : &*found;
  };
  // Figures pair by their labels, which also say how they were measured.
  std::vector<std::string> labels;
  for (const Health* health : {&*earlier, &*later}) {
    for (const MachineFigure& figure : health->figures) {
      if (!is_among(figure.label, labels)) labels.push_back(figure.label);
    }
  }
  for (const std::string& label : labels) {
    const MachineFigure* was = with_label(*earlier, label);
    const MachineFigure* is = with_label(*later, label);
    Table::Row row{label, was == nullptr ? "-" : was->text(), is == nullptr ? "-" : is->text(), ""};
    if (was != nullptr && is != nullptr)
      row.back() = fmt::format("{:+.1f}%", 100 * (is->level.median / was->level.median - 1));
    table.rows.push_back(row);
  }
  table.rows.push_back(
      {"verdict", kHealthNames(earlier->outcome), kHealthNames(later->outcome), ""});
  return table;
}

std::vector<std::string> what_each_mode_suits(const Summary& before, const Summary& after) {
  using namespace diagnosis;
  std::optional<Mode> coarse = mode_of(before);
  std::optional<Mode> fine = mode_of(after);
  if (!coarse || !fine || coarse->nodes == fine->nodes) return {};
  if (!may_be_one_machine(before.context.mapping.machine, after.context.mapping.machine)) return {};
  if (coarse->nodes > fine->nodes) std::swap(coarse, fine);
  std::vector<std::string> paragraphs{fine_mode_text(*fine, *coarse),
                                      coarse_mode_text(*coarse, *fine)};
  if (before.context.repetitions == 1 || after.context.repetitions == 1)
    paragraphs.back() +=
        " These are single readings, so a difference of a few percent may be chance.";
  return paragraphs;
}

}  // namespace numagauge
