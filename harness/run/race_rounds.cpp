#include "harness/run/race_rounds.hpp"

#include <algorithm>
#include <set>

#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/run/progress.hpp"
#include "harness/run/retakes.hpp"

namespace numagauge {
namespace {

class RaceRunner {
 public:
  RaceRunner(const Plan& plan, const Rounds& rounds, const RaceSettings& settings,
             RunWriter& writer)
      : plan_(plan),
        rounds_(rounds),
        settings_(settings),
        writer_(writer),
        race_(race_of(plan, settings.rules, writer.run().repetitions)),
        retakes_(!settings.is_work_elsewhere),
        random_(rounds.seed) {
    for (const Case& planned : plan.cases) {
      entrants_.push_back({.effort = planned.facts.effort,
                           .is_baseline = planned.facts.is_baseline,
                           .needs_numagauge = planned.facts.recipe.needs_numagauge,
                           .seconds = planned.seconds});
    }
    for (const Repetition& repetition : writer.run().repetitions) take_note(repetition);
    const auto runs_left = race_.most_runs() - std::ssize(writer.run().repetitions);
    for (const Entrant& entrant : entrants_)
      usual_seconds_ = std::max(usual_seconds_, entrant.seconds);
    const double seconds = static_cast<double>(runs_left) * usual_seconds_;
    progress_.emplace(std::min(seconds, settings.seconds_left()));
  }

  bool run() {
    try {
      record_skips();
      repeat_failures();
      RaceRound round = next_round();
      for (; !round.entrants.empty(); round = next_round()) {
        random_.shuffle(round.entrants);
        for (const std::size_t index : round.entrants)
          run_once(index, {.round = round.number, .heat = round.is_heat});
      }
      if (round.is_cut_short) return false;
      count_events();
      return true;
    } catch (const OutOfTime&) {
      return !race_.next_round(entrants_, 0).is_cut_short;
    }
  }

 private:
  // A repetition's place in the race.
  struct Slot {
    int round = 0;
    bool heat = false;
    bool counted = false;
  };

  RaceRound next_round() const { return race_.next_round(entrants_, settings_.seconds_left()); }

  void take_note(const Repetition& repetition) {
    const auto planned = std::ranges::find(plan_.cases, repetition.name, &Case::name);
    if (planned == plan_.cases.end()) return;
    const auto index = static_cast<std::size_t>(planned - plan_.cases.begin());
    Entrant& entrant = entrants_[index];
    entrant.is_out = repetition.status != Status::ok;
    failures_.erase(index);
    if (is_faulty(repetition.status))
      failures_[index] = {repetition.round, repetition.heat, repetition.counted};
    if (entrant.is_out) return;
    if (repetition.counted) {
      counted_.emplace(index, repetition.round);
      return;
    }
    for (const Measure& measure : repetition.metrics) {
      if (measure.name == metric::kTime.name) entrant.seconds = measure.value;
    }
    // Google Benchmark's time is the main figure as a cost, whichever its direction.
    auto& costs = repetition.heat ? entrant.heats : entrant.finals;
    costs[repetition.round] = repetition.real_seconds;
  }

  void run_once(std::size_t index, const Slot& slot) {
    check_stop();
    const Case& planned = plan_.cases[index];
    Meter* meter = slot.counted && rounds_.counters ? rounds_.counters->meter(slot.round) : nullptr;
    if (slot.counted && meter == nullptr) return;
    progress_->show(plan_.info.name);
    const Stopwatch running;
    const Attempt attempt{plan_, planned, slot.round, mix(rounds_.seed) + slot.round, meter};
    Repetition repetition = retakes_.take(attempt, fixtures_);
    repetition.heat = slot.heat;
    if (!slot.heat) repetition.stint = stint_of_round(slot.round, rounds_.repetitions);
    take_note(repetition);
    // Unlike the journal's time, this one includes the hooks and the placing of files.
    entrants_[index].seconds = running.seconds() / runs_behind(repetition);
    writer_.append(std::move(repetition));
    if (planned.skip.empty()) progress_->done(usual_seconds_);
  }

  void record_skips() {
    for (std::size_t index = 0; index < entrants_.size(); ++index) {
      if (!plan_.cases[index].skip.empty() && !entrants_[index].is_out) run_once(index, {});
    }
  }

  // A program fails for many passing reasons, such as a full disk or a licence server.
  void repeat_failures() {
    const std::map<std::size_t, Slot> earlier = failures_;
    for (const auto& [index, slot] : earlier) run_once(index, slot);
  }

  void count_events() {
    if (rounds_.counters == nullptr) return;
    for (int round = 0; round < rounds_.counters->rounds(); ++round) {
      for (std::size_t index = 0; index < entrants_.size(); ++index) {
        const bool is_finalist = !entrants_[index].is_out && !entrants_[index].finals.empty();
        if (is_finalist && !counted_.contains({index, round}))
          run_once(index, {.round = round, .counted = true});
      }
    }
  }

  const Plan& plan_;
  const Rounds& rounds_;
  const RaceSettings& settings_;
  RunWriter& writer_;
  Race race_;
  double usual_seconds_ = 0;  // of one run
  std::optional<Progress> progress_;
  Retakes retakes_;
  Random random_;
  FixtureCache fixtures_;
  std::vector<Entrant> entrants_;  // one for each case
  std::map<std::size_t, Slot> failures_;
  std::set<std::pair<std::size_t, int>> counted_;
};

}  // namespace

Race race_of(const Plan& plan, const RaceRules& rules, const std::vector<Repetition>& so_far) {
  std::set<std::string> rivals;
  for (const Case& planned : plan.cases) {
    if (planned.skip.empty()) rivals.insert(planned.name);
  }
  for (const Repetition& repetition : so_far) {
    if (repetition.status == Status::skipped) rivals.erase(repetition.name);
  }
  return {rivals.size(), rules};
}

bool run_race(const Plan& plan, const Rounds& rounds, const RaceSettings& settings,
              RunWriter& writer) {
  bool is_decided = false;
  try {
    is_decided = RaceRunner(plan, rounds, settings, writer).run();
  } catch (const CannotGoOn& fault) {
    throw Error("{}", fault.reason);
  }
  if (rounds.on_done) rounds.on_done(writer.run().benchmarks.front());
  return is_decided;
}

}  // namespace numagauge
