// The order of a run.
//
// A round is one repetition of each case of a batch, in a seeded order, so that drift in the
// machine falls on all rivals alike. The rounds are divided into up to three stints: the run goes
// through every benchmark for the first, then again for the second, each time on fresh pages. So a
// case's samples are spread over the whole run and over several placements in physical memory, and
// their spread shows how much its figure would differ in another run.
#pragma once

#include <functional>
#include <vector>

#include "harness/plan/benchmark.hpp"
#include "harness/run/trial.hpp"
#include "results/records/folder.hpp"

namespace numagauge {

// Hardware counters are read in extra repetitions, a group of events at a time.
class CounterSource {
 public:
  CounterSource() = default;
  CounterSource(const CounterSource&) = delete;
  CounterSource& operator=(const CounterSource&) = delete;
  virtual ~CounterSource() = default;

  virtual int rounds() const = 0;
  // Null once counting has failed.
  virtual Meter* meter(int round) = 0;
};

struct Rounds {
  int repetitions = 9;
  std::uint64_t seed = 1;
  CounterSource* counters = nullptr;
  // Called when a benchmark has finished.
  std::function<void(const BenchmarkInfo&)> on_done;
};

// Runs what the folder's journal still lacks. Throws Stopped.
void run_rounds(const std::vector<Plan>& plans, const Rounds& rounds, RunWriter& writer);
double estimated_seconds(const Case& planned, int repetitions);
int stint_of_round(int round, int repetitions);

}  // namespace numagauge
