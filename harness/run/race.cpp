#include "harness/run/race.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <optional>

#include "results/analysis/statistics.hpp"

namespace numagauge {
namespace {

using Entrants = std::vector<Entrant>;
using Indices = std::vector<std::size_t>;

// The baseline, its best challenger, and one more. A fourth would double the pairs to correct for.
constexpr std::size_t kMostFinalists = 3;
constexpr std::size_t kFewestFinalists = 2;
// Two runs each show how noisy the program is, and let no single slow run drop a rival.
constexpr int kHeatsForAll = 2;
// A rival is a clear loser if even its best run lies this many deviations behind the leader.
// Raising it keeps more rivals in the later heats.
constexpr double kClearDeviations = 2;
// The median distance between two draws from a normal distribution, in its deviations.
constexpr double kMedianGapInDeviations = 0.954;
// The final ends early on a tie only if the pair's interval holds no gain above this.
constexpr double kLargestGainOverlooked = 2 * kLeastGain;

bool holds(const Indices& indices, std::size_t index) {
  return std::ranges::find(indices, index) != indices.end();
}

std::vector<double> costs_before(const std::map<int, double>& by_round, int round) {
  std::vector<double> costs;
  for (const auto& [number, cost] : by_round) {
    if (number < round) costs.push_back(cost);
  }
  return costs;
}

Indices still_running(const Entrants& entrants) {
  Indices running;
  for (std::size_t index = 0; index < entrants.size(); ++index) {
    if (!entrants[index].is_out) running.push_back(index);
  }
  return running;
}

double seconds_of_round(const Entrants& entrants, const Indices& field) {
  double seconds = 0;
  for (const std::size_t index : field) seconds += entrants[index].seconds;
  return seconds;
}

// The order after the heats before a given one. Costs are compared by their logarithms.
class Standings {
 public:
  Standings(const Entrants& entrants, int heat) : entrants_(entrants) {
    std::vector<double> gaps;
    for (const std::size_t index : still_running(entrants)) {
      std::vector<double> costs = costs_before(entrants[index].heats, heat);
      if (costs.empty()) continue;
      for (double& cost : costs) cost = std::log(cost);
      for (std::size_t run = 1; run < costs.size(); ++run)
        gaps.push_back(std::abs(costs[run] - costs[run - 1]));
      // Disturbances only ever slow a run, so of two middle values the lower one counts.
      std::ranges::sort(costs);
      level_[index] = costs[(costs.size() - 1) / 2];
      best_[index] = costs.front();
      order_.push_back(index);
    }
    std::ranges::stable_sort(order_, {}, [&](std::size_t index) { return level_.at(index); });
    if (!gaps.empty()) noise_ = median(gaps) / kMedianGapInDeviations;
  }

  // Best first.
  const Indices& order() const { return order_; }

  bool is_clear_loser(std::size_t index) const {
    const double margin = std::max(std::log1p(kLeastGain), kClearDeviations * noise_);
    return best_.at(index) > level_.at(order_.front()) + margin;
  }

  // With less noise, a rival that is better by enough to matter is ahead already.
  bool is_in_doubt() const { return kClearDeviations * noise_ > std::log1p(kLeastGain); }

  // The baseline, its best challenger, and perhaps a third.
  Indices seats() const {
    if (order_.size() <= kFewestFinalists) return order_;
    const auto is_baseline = [&](std::size_t index) { return entrants_[index].is_baseline; };
    const auto best_baseline = std::ranges::find_if(order_, is_baseline);
    const std::size_t baseline = best_baseline == order_.end() ? order_.front() : *best_baseline;
    Indices others = order_;
    std::erase(others, baseline);
    const std::size_t challenger = others.front();
    std::erase(others, challenger);
    Indices seated{baseline, challenger};
    if (const auto third = third_seat(challenger, others)) seated.push_back(*third);
    return seated;
  }

 private:
  std::size_t simplest_close_to(std::size_t leader, const Indices& others) const {
    const double limit = level_.at(leader) + std::log1p(kLeastGain) + noise_;
    std::size_t simplest = leader;
    for (const std::size_t index : others) {
      if (level_.at(index) <= limit && entrants_[index].effort < entrants_[simplest].effort)
        simplest = index;
    }
    return simplest;
  }

  // A verdict names the best portable rival, and the simplest of the best, so these come before the
  // runner-up.
  std::optional<std::size_t> third_seat(std::size_t challenger, const Indices& others) const {
    if (is_clear_loser(challenger)) return std::nullopt;
    Indices portable = others;
    std::erase_if(portable, [&](std::size_t index) { return entrants_[index].needs_numagauge; });
    if (entrants_[challenger].needs_numagauge && !portable.empty())
      return simplest_close_to(portable.front(), portable);
    const std::size_t simplest = simplest_close_to(challenger, others);
    if (simplest != challenger) return simplest;
    if (is_clear_loser(others.front())) return std::nullopt;
    return others.front();
  }

  const Entrants& entrants_;
  Indices order_;
  std::map<std::size_t, double> level_;
  std::map<std::size_t, double> best_;
  double noise_ = 0;  // the deviation of one run, pooled over all rivals
};

// Best first, so that a budget cuts from the end.
Indices field_of_heat(const Entrants& entrants, int heat, std::size_t places) {
  if (heat == 0) return still_running(entrants);
  const Standings standings(entrants, heat);
  Indices field = standings.order();
  if (heat < kHeatsForAll) return field;
  std::erase_if(field, [&](std::size_t index) { return standings.is_clear_loser(index); });
  if (field.size() < kMostFinalists || !standings.is_in_doubt()) return {};
  field.resize(std::min(field.size(), places));
  return field;
}

}  // namespace

Race::Race(std::size_t rivals, RaceRules rules) : rivals_(rivals), rules_(rules) {
  const auto can_decide = [&](std::size_t finalists) {
    return repetitions_needed(count_comparisons(finalists, 1)) <= rules.repetitions;
  };
  if (rules.drops_losers && rivals > kMostFinalists && can_decide(kMostFinalists)) {
    heat_sizes_.assign(kHeatsForAll, rivals);
    for (std::size_t places = rivals / 2; places >= kMostFinalists; places /= 2)
      heat_sizes_.push_back(places);
    const bool saves_runs = most_runs() < static_cast<int>(rivals) * rules.repetitions;
    if (!saves_runs && can_decide(rivals)) heat_sizes_.clear();
  }
  const std::size_t finalists = heat_sizes_.empty() ? rivals : kMostFinalists;
  const bool has_early_look =
      repetitions_needed(count_comparisons(finalists, 2)) < rules.repetitions;
  if (rules.may_end_early && rivals >= kFewestFinalists && has_early_look) looks_ = 2;
}

int Race::heat_runs() const {
  return static_cast<int>(std::accumulate(heat_sizes_.begin(), heat_sizes_.end(), std::size_t{0}));
}

int Race::first_look(std::size_t finalists) const {
  return std::min(rules_.repetitions, repetitions_needed(count_comparisons(finalists, looks_)));
}

int Race::rounds_needed() const {
  const std::size_t finalists = rules_.drops_losers ? std::min(rivals_, kMostFinalists) : rivals_;
  return repetitions_needed(count_comparisons(finalists, looks_));
}

int Race::fewest_runs() const {
  const std::size_t finalists = heat_sizes_.empty() ? rivals_ : kFewestFinalists;
  const int heats = heat_sizes_.empty() ? 0 : kHeatsForAll * static_cast<int>(rivals_);
  const int rounds = looks_ > 1 ? first_look(finalists) : rules_.repetitions;
  return heats + static_cast<int>(finalists) * rounds;
}

int Race::most_runs() const {
  const std::size_t finalists = heat_sizes_.empty() ? rivals_ : kMostFinalists;
  return heat_runs() + static_cast<int>(finalists) * rules_.repetitions;
}

int Race::runs_for_a_verdict() const {
  if (heat_sizes_.empty()) return static_cast<int>(rivals_) * first_look(rivals_);
  return static_cast<int>(rivals_ + kFewestFinalists * first_look(kFewestFinalists));
}

double Race::seconds_to_first_look(const Entrants& entrants, const Field& field) const {
  double seconds = 0;
  for (const std::size_t index : field) {
    const auto runs_left = first_look(field.size()) - std::ssize(entrants[index].finals);
    if (runs_left > 0) seconds += static_cast<double>(runs_left) * entrants[index].seconds;
  }
  return seconds;
}

// Whether the first look has found each pair to differ or to tie, so that more runs would add
// nothing.
bool Race::is_settled(const Entrants& entrants, const Field& finalists) const {
  if (looks_ == 1) return false;
  const int rounds = first_look(finalists.size());
  std::vector<std::vector<double>> samples;
  for (const std::size_t index : finalists) {
    samples.push_back(costs_before(entrants[index].finals, rounds));
    if (std::ssize(samples.back()) < rounds) return false;
  }
  for (std::size_t first = 0; first < samples.size(); ++first) {
    for (std::size_t second = 0; second < first; ++second) {
      const Difference difference =
          differ(samples[first], samples[second], count_comparisons(samples.size(), looks_));
      const Interval ratio = difference.ratio.interval_or_point();
      const bool is_tie = !differs_by(difference.ratio.median, kLeastGain) &&
                          !differs_by(ratio.low, kLargestGainOverlooked) &&
                          !differs_by(ratio.high, kLargestGainOverlooked);
      if (difference.evidence != Evidence::real && !is_tie) return false;
    }
  }
  return true;
}

// Whoever has run in the final stays in it. A seat that a failure has freed is filled again.
Race::Field Race::finalists(const Entrants& entrants, double seconds_left) const {
  Field seated = still_running(entrants);
  if (heat_sizes_.empty()) return seated;
  std::erase_if(seated, [&](std::size_t index) { return entrants[index].finals.empty(); });
  const Field wanted = Standings(entrants, INT_MAX).seats();
  for (std::size_t seat = 0; seat < wanted.size(); ++seat) {
    if (holds(seated, wanted[seat])) continue;
    Field larger = seated;
    larger.push_back(wanted[seat]);
    const bool is_optional = seat >= kFewestFinalists;
    if (is_optional && (larger.size() > kMostFinalists || is_settled(entrants, seated) ||
                        seconds_to_first_look(entrants, larger) > seconds_left))
      break;
    seated = larger;
  }
  std::ranges::sort(seated);
  return seated;
}

// A heat that a budget cannot hold beside the smallest final is run for its best entrants only.
RaceRound Race::next_heat(const Entrants& entrants, double seconds_left) const {
  const bool has_final_begun =
      std::ranges::any_of(entrants, [](const Entrant& entrant) { return !entrant.finals.empty(); });
  for (int heat = 0; heat < std::ssize(heat_sizes_); ++heat) {
    if (heat > 0 && has_final_begun) break;
    Field field = field_of_heat(entrants, heat, heat_sizes_[heat]);
    if (field.empty()) break;
    std::erase_if(field, [&](std::size_t index) { return entrants[index].heats.contains(heat); });
    if (field.empty()) continue;
    if (heat > 0) {
      const double spare = seconds_left - seconds_to_first_look(entrants, finalists(entrants, 0));
      while (!field.empty() && seconds_of_round(entrants, field) > spare) field.pop_back();
    }
    return {.is_heat = true, .number = heat, .entrants = field};
  }
  return {};
}

RaceRound Race::next_final(const Entrants& entrants, double seconds_left) const {
  const Field field = finalists(entrants, seconds_left);
  const int look = first_look(field.size());
  for (int round = 0; round < rules_.repetitions; ++round) {
    Field lacking = field;
    std::erase_if(lacking,
                  [&](std::size_t index) { return entrants[index].finals.contains(round); });
    if (lacking.empty()) continue;
    const bool is_new_round = lacking.size() == field.size();
    if (round == look && is_new_round && field.size() > 1 && is_settled(entrants, field)) break;
    if (seconds_of_round(entrants, lacking) > seconds_left) return {.is_cut_short = round < look};
    return {.number = round, .entrants = lacking};
  }
  return {};
}

RaceRound Race::next_round(const Entrants& entrants, double seconds_left) const {
  RaceRound heat = next_heat(entrants, seconds_left);
  if (heat.entrants.empty()) return next_final(entrants, seconds_left);
  if (seconds_left <= 0) return {.is_cut_short = true};
  return heat;
}

}  // namespace numagauge
