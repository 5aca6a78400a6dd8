#include "harness/run/race.hpp"

#include "results/analysis/verdicts.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

constexpr std::size_t kSixteen = 16;
constexpr int kRunsWithoutDropping = 16 * 9;

// A whole race on seeded samples, judged as a real one is. Rival 0 is the baseline, and each later
// one asks for more effort. Every run takes a second.
struct Simulation {
  std::vector<double> true_costs;
  double deviation = 0.02;
  double slow_share = 0;  // of the runs, which a disturbance makes half as slow again
  double budget = 1e9;
  RaceRules rules = {};
  int needs_numagauge = -1;

  struct Outcome {
    Verdict verdict;
    int runs = 0;
    bool is_cut_short = false;
  };

  Outcome run(Random& random) const {
    const Race race(true_costs.size(), rules);
    Run record = made_up_run(2);
    add_application(record);
    BenchmarkInfo& benchmark = record.benchmarks.back();
    benchmark.looks = race.looks();
    std::vector<Entrant> entrants;
    for (int rival = 0; rival < std::ssize(true_costs); ++rival) {
      const std::string name = std::to_string(rival);
      const Recipe recipe{name, name, rival == needs_numagauge};
      entrants.push_back({rival, rival == 0, recipe.needs_numagauge, false, 1});
      benchmark.cases.push_back(
          {.name = name,
           .axes = {{"placement", name}},
           .facts = {
               .effort = rival, .is_baseline = rival == 0, .command = name, .recipe = recipe}});
    }
    int runs = 0;
    RaceRound round = race.next_round(entrants, budget);
    for (; !round.entrants.empty(); round = race.next_round(entrants, budget - runs)) {
      for (const std::size_t rival : round.entrants) {
        const double slowdown = random.unit() < slow_share ? 1.5 : 1;
        const double cost = slowdown * noisy(true_costs[rival], deviation, random);
        (round.is_heat ? entrants[rival].heats : entrants[rival].finals)[round.number] = cost;
        record.repetitions.push_back({.benchmark = benchmark.name,
                                      .name = std::to_string(rival),
                                      .round = round.number,
                                      .metrics = {metric::kTime.of(cost)},
                                      .heat = round.is_heat});
        ++runs;
      }
    }
    return {judge(summarise(record)).each.at(0), runs, round.is_cut_short};
  }
};

struct Tally {
  double named = 0;  // the share of trials with any winner
  double found = 0;  // the share in which the wanted rival won
  double mean_runs = 0;
  int most_runs = 0;
};

// It prints the figures that docs/performance.md gives.
Tally tally(const Simulation& simulation, const std::string& wanted, int trials) {
  Random random(17);
  Tally sum;
  for (int trial = 0; trial < trials; ++trial) {
    const Simulation::Outcome outcome = simulation.run(random);
    if (!outcome.verdict.winner.empty()) sum.named += 1.0 / trials;
    if (outcome.verdict.winner == wanted) sum.found += 1.0 / trials;
    sum.mean_runs += static_cast<double>(outcome.runs) / trials;
    sum.most_runs = std::max(sum.most_runs, outcome.runs);
  }
  fmt::print(
      "noise {}, slow runs {}: a winner in {:.1f}%, the best in {:.1f}%; {:.0f} runs, at most {}\n",
      simulation.deviation, simulation.slow_share, 100 * sum.named, 100 * sum.found, sum.mean_runs,
      sum.most_runs);
  return sum;
}

TEST(Race, NamesAFalseWinnerAmongSixteenEqualsAtMostOneTimeInTwenty) {
  for (const double deviation : {0.02, 0.05, 0.15}) {
    const Tally equals = tally({std::vector(kSixteen, 1.0), deviation, 0.05}, "none", 500);
    EXPECT_LE(equals.named, 0.05) << deviation;
    EXPECT_LE(equals.most_runs, kRunsWithoutDropping / 2);
  }
}

TEST(Race, FindsATenthAmongSixteenInHalfOfTheRuns) {
  std::vector costs(kSixteen, 1.0);
  costs[11] = 1 / 1.1;
  struct Noise {
    double deviation, slow_share, least_found;
  };
  for (const Noise noise :
       {Noise{0.02, 0, 0.99}, Noise{0.03, 0, 0.95}, Noise{0.02, 0.05, 0.85}, Noise{0.05, 0, 0.5}}) {
    const Tally gap = tally({costs, noise.deviation, noise.slow_share}, "11", 200);
    EXPECT_GE(gap.found, noise.least_found) << noise.deviation;
    EXPECT_LE(gap.named - gap.found, 0.05);
    EXPECT_LE(gap.most_runs, kRunsWithoutDropping / 2);
  }
}

TEST(Race, KeepsToTheRunsThatItAnnounces) {
  Random random(3);
  for (int trial = 0; trial < 150; ++trial) {
    Simulation simulation{.deviation = 0.08 * random.unit()};
    simulation.rules = {1 + static_cast<int>(random.below(10)), trial % 5 != 0, trial % 2 == 0};
    simulation.true_costs.resize(1 + random.below(20));
    for (double& cost : simulation.true_costs) cost = 1 + 0.3 * random.unit();
    const Race race(simulation.true_costs.size(), simulation.rules);
    const Simulation::Outcome outcome = simulation.run(random);
    EXPECT_GE(outcome.runs, race.fewest_runs());
    EXPECT_LE(outcome.runs, race.most_runs());
    const bool can_decide =
        simulation.true_costs.size() > 1 && simulation.rules.repetitions >= race.rounds_needed();
    EXPECT_EQ(outcome.verdict.recommended.empty(), !can_decide) << outcome.verdict.text;
  }
}

TEST(Race, RecommendsTheSimplestOfTheBest) {
  const Simulation three_tie{{2, 1.5, 1.005, 1.5, 1, 0.995, 1.5}, 0.01};
  EXPECT_GE(tally(three_tie, "2", 100).found, 0.95);
}

TEST(Race, GivesTheBestPortableRivalASeatHoweverFarBehind) {
  Random random(4);
  const Verdict verdict =
      Simulation{.true_costs = {3, 2.5, 2, 2.8, 1}, .needs_numagauge = 4}.run(random).verdict;
  EXPECT_EQ(verdict.winner, "4");
  EXPECT_EQ(verdict.portable_rival, "2");
  EXPECT_EQ(verdict.portable_recipe->shell, "2");
}

TEST(Race, ReachesAVerdictWithinAnyBudgetThatAllowsOne) {
  Random random(5);
  Simulation simulation{{2, 1.8, 1.6, 1, 1.4, 1.02, 1.9}};
  const int least = Race(simulation.true_costs.size(), {}).runs_for_a_verdict();
  for (int budget = 7; budget < 50; ++budget) {
    simulation.budget = budget;
    const Simulation::Outcome outcome = simulation.run(random);
    EXPECT_LE(outcome.runs, budget);
    EXPECT_EQ(outcome.is_cut_short, budget < least) << budget;
    EXPECT_EQ(outcome.verdict.winner.empty(), budget < least) << budget;
  }
}

TEST(Race, GivesTheSeatOfAFailedFinalistToTheNextBest) {
  std::vector<Entrant> entrants;
  for (const double cost : {2.0, 1.0, 1.4, 1.8, 1.9})
    entrants.push_back({.is_baseline = entrants.empty(), .heats = {{0, cost}, {1, cost}}});
  const Race race(entrants.size(), {});
  EXPECT_THAT(race.next_round(entrants).entrants, ElementsAre(0, 1));
  entrants[0].finals[0] = 2;
  entrants[1].is_out = true;
  EXPECT_THAT(race.next_round(entrants).entrants, ElementsAre(2));
}

}  // namespace
}  // namespace numagauge
