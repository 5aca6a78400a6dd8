#include "harness/run/rounds.hpp"

#include <set>
#include <tuple>

#include "base/random.hpp"
#include "base/stop.hpp"
#include "harness/run/progress.hpp"
#include "harness/run/repetition.hpp"

namespace numagauge {
namespace {

struct Turn {
  const Case* one = nullptr;
  int round = 0;
  bool counted = false;

  double seconds() const {
    if (!one->skip.empty()) return 0;
    return counted ? one->seconds + 0.5 : one->seconds + (round == 0 ? one->prepare_seconds : 0);
  }
};

std::vector<std::vector<const Case*>> batches_of(const Plan& plan) {
  std::vector<std::vector<const Case*>> batches;
  std::map<std::string, std::size_t> index;
  for (const Case& one : plan.cases) {
    const auto [at, fresh] = index.emplace(one.batch, batches.size());
    (fresh ? batches.emplace_back() : batches[at->second]).push_back(&one);
  }
  return batches;
}

// The turns that the journal lacks. A case ends with its first repetition that is not ok.
std::vector<Turn> turns_of(const Plan& plan, const Rounds& rounds, const Run& so_far) {
  std::set<std::tuple<std::string_view, int, bool>> done;
  std::set<std::string_view> ended;
  for (const Repetition& repetition : so_far.repetitions) {
    if (repetition.benchmark != plan.info.name) continue;
    done.emplace(repetition.name, repetition.round, repetition.counted);
    if (repetition.status != Status::ok) ended.insert(repetition.name);
  }
  Random random(rounds.seed);
  const int counted_rounds = rounds.counters == nullptr ? 0 : rounds.counters->rounds();
  std::vector<Turn> turns;
  for (std::vector<const Case*>& batch : batches_of(plan)) {
    for (int step = 0; step < rounds.repetitions + counted_rounds; ++step) {
      const bool counted = step >= rounds.repetitions;
      const int round = counted ? step - rounds.repetitions : step;
      random.shuffle(batch);
      for (const Case* one : batch) {
        if (!ended.contains(one->name) && !done.contains({one->name, round, counted}))
          turns.push_back({one, round, counted});
      }
    }
  }
  return turns;
}

void run_plan(const Plan& plan, const std::vector<Turn>& turns, const Rounds& rounds,
              RunWriter& writer, Progress& progress) {
  FixtureCache fixtures;
  std::string batch;
  std::set<const Case*> ended;
  for (const Turn& turn : turns) {
    check_stop();
    Meter* meter = turn.counted ? rounds.counters->meter(turn.round) : nullptr;
    if (ended.contains(turn.one) || (turn.counted && meter == nullptr)) {
      progress.dropped(turn.seconds());
      continue;
    }
    if (std::exchange(batch, turn.one->batch) != turn.one->batch) fixtures.clear();
    progress.show(plan.info.name);
    Repetition repetition = run_repetition(
        {plan, *turn.one, turn.round, mix(rounds.seed) + turn.round, meter}, fixtures);
    if (repetition.status != Status::ok) ended.insert(turn.one);
    writer.append(std::move(repetition));
    progress.done(turn.seconds());
  }
}

}  // namespace

double estimated_seconds(const Case& one, int repetitions) {
  return one.skip.empty() ? one.prepare_seconds + one.seconds * repetitions : 0;
}

void run_rounds(const std::vector<Plan>& plans, const Rounds& rounds, RunWriter& writer) {
  std::vector<std::vector<Turn>> turns;
  double total = 0;
  for (const Plan& plan : plans) {
    for (const Turn& turn : turns.emplace_back(turns_of(plan, rounds, writer.run())))
      total += turn.seconds();
  }
  Progress progress(total);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    run_plan(plans[index], turns[index], rounds, writer, progress);
    progress.clear();
    if (rounds.on_done) rounds.on_done(writer.run().benchmarks.at(index));
  }
}

}  // namespace numagauge
