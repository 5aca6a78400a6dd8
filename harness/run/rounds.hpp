// The order of a run: benchmark by benchmark, in seeded rounds of one repetition of each rival, so
// that drift in the machine falls on all of them alike.
#pragma once

#include <functional>
#include <vector>

#include "harness/plan/benchmark.hpp"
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
double estimated_seconds(const Case& one, int repetitions);

}  // namespace numagauge
