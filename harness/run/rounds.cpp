#include "harness/run/rounds.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/run/progress.hpp"
#include "harness/run/retakes.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {
namespace {

// Each stint fills the probes' buffers anew, and needs a few rounds for a median of its own.
constexpr int kMostStints = 3;
constexpr int kLeastRoundsPerStint = 3;
// For estimates: a repetition for hardware counters has a longer window.
constexpr double kCountedExtraSeconds = 0.5;

int count_stints(int repetitions) {
  return std::clamp(repetitions / kLeastRoundsPerStint, 1, kMostStints);
}

// One repetition that is still to be run.
struct Turn {
  const Case* planned = nullptr;
  int round = 0;
  int stint = 0;
  bool counted = false;
  double seconds = 0;  // estimated
};

// What the journal has of one benchmark.
class Journalled {
 public:
  Journalled(const Run& run, const std::string& benchmark) {
    for (const Repetition& repetition : run.repetitions) {
      if (repetition.benchmark == benchmark) add(repetition);
    }
  }

  // A case ends with its first fault. A skip ends only a case that has never run: what hinders one
  // that has, such as a lack of free memory, may pass.
  void add(const Repetition& repetition) {
    done_.emplace(repetition.name, repetition.round, repetition.counted);
    if (repetition.status == Status::ok) have_run_.insert(repetition.name);
    if (is_faulty(repetition.status) || !have_run_.contains(repetition.name))
      ended_.insert(repetition.name);
  }

  bool lacks(const Turn& turn) const {
    const std::string& name = turn.planned->name;
    return !ended_.contains(name) && !done_.contains({name, turn.round, turn.counted});
  }

 private:
  std::set<std::tuple<std::string, int, bool>> done_;
  std::set<std::string> have_run_;
  std::set<std::string> ended_;
};

// In the order of their first cases.
std::vector<std::vector<const Case*>> batches_of(const Plan& plan) {
  std::vector<std::vector<const Case*>> batches;
  std::map<std::string, std::size_t> index_of;
  for (const Case& planned : plan.cases) {
    if (!index_of.contains(planned.batch)) {
      index_of[planned.batch] = batches.size();
      batches.emplace_back();
    }
    batches[index_of[planned.batch]].push_back(&planned);
  }
  return batches;
}

Turn timed_turn(const Case& planned, int round, int repetitions) {
  const auto stint_of = [&](int some_round) { return stint_of_round(some_round, repetitions); };
  Turn turn{.planned = &planned, .round = round, .stint = stint_of(round)};
  if (!planned.skip.empty()) return turn;
  turn.seconds = planned.seconds;
  if (round == 0) turn.seconds += planned.prepare_seconds;
  if (round == 0 || stint_of(round - 1) != turn.stint) turn.seconds += planned.fill_seconds;
  return turn;
}

// The repetitions for hardware counters end the last stint.
Turn counted_turn(const Case& planned, int round, int repetitions) {
  return {.planned = &planned,
          .round = round,
          .stint = count_stints(repetitions) - 1,
          .counted = true,
          .seconds = planned.skip.empty() ? planned.seconds + kCountedExtraSeconds : 0};
}

// The turns that the journal lacks, batch by batch.
std::vector<Turn> turns_of(const Plan& plan, const Rounds& rounds, const Run& so_far) {
  const Journalled journal(so_far, plan.info.name);
  const int counted_rounds = rounds.counters == nullptr ? 0 : rounds.counters->rounds();
  Random random(rounds.seed);
  std::vector<Turn> turns;
  for (std::vector<const Case*>& batch : batches_of(plan)) {
    const auto add_round = [&](const auto& make_turn, int round) {
      random.shuffle(batch);
      for (const Case* planned : batch) {
        const Turn turn = make_turn(*planned, round, rounds.repetitions);
        if (journal.lacks(turn)) turns.push_back(turn);
      }
    };
    for (int round = 0; round < rounds.repetitions; ++round) add_round(timed_turn, round);
    for (int round = 0; round < counted_rounds; ++round) add_round(counted_turn, round);
  }
  return turns;
}

class TurnRunner {
 public:
  TurnRunner(const Rounds& rounds, RunWriter& writer, Progress& progress)
      : rounds_(rounds), writer_(writer), progress_(progress) {}

  void run_stint(int stint, const Plan& plan, const std::vector<Turn>& turns) {
    Journalled journal(writer_.run(), plan.info.name);
    FixtureCache fixtures;
    std::string batch;
    for (const Turn& turn : turns) {
      if (turn.stint != stint) continue;
      if (turn.planned->batch != batch) fixtures.clear();
      batch = turn.planned->batch;
      run_turn(plan, turn, fixtures, journal);
    }
  }

 private:
  void run_turn(const Plan& plan, const Turn& turn, FixtureCache& fixtures, Journalled& journal) {
    check_stop();
    Meter* meter = turn.counted ? rounds_.counters->meter(turn.round) : nullptr;
    if (!journal.lacks(turn) || (turn.counted && meter == nullptr)) {
      progress_.dropped(turn.seconds);
      return;
    }
    progress_.show(plan.info.name);
    const Attempt attempt{plan, *turn.planned, turn.round, mix(rounds_.seed) + turn.round, meter};
    Repetition repetition = retakes_.take(attempt, fixtures);
    repetition.stint = turn.stint;
    journal.add(repetition);
    writer_.append(std::move(repetition));
    progress_.done(turn.seconds);
  }

  const Rounds& rounds_;
  RunWriter& writer_;
  Progress& progress_;
  Retakes retakes_;
};

}  // namespace

int stint_of_round(int round, int repetitions) {
  return round * count_stints(repetitions) / repetitions;
}

double estimated_seconds(const Case& planned, int repetitions) {
  double seconds = 0;
  for (int round = 0; round < repetitions; ++round)
    seconds += timed_turn(planned, round, repetitions).seconds;
  return seconds;
}

void run_rounds(const std::vector<Plan>& plans, const Rounds& rounds, RunWriter& writer) {
  std::vector<std::vector<Turn>> turns;
  double total_seconds = 0;
  for (const Plan& plan : plans) {
    turns.push_back(turns_of(plan, rounds, writer.run()));
    for (const Turn& turn : turns.back()) total_seconds += turn.seconds;
  }
  Progress progress(total_seconds);
  TurnRunner runner(rounds, writer, progress);
  const int stints = count_stints(rounds.repetitions);
  for (int stint = 0; stint < stints; ++stint) {
    for (std::size_t index = 0; index < plans.size(); ++index) {
      runner.run_stint(stint, plans[index], turns[index]);
      if (stint < stints - 1) continue;
      progress.clear();
      if (rounds.on_done) rounds.on_done(writer.run().benchmarks.at(index));
    }
  }
}

}  // namespace numagauge
