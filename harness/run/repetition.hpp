#pragma once

#include "harness/plan/benchmark.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

struct Attempt {
  const Plan& plan;
  const Case& planned;
  int round = 0;
  std::uint64_t seed = 0;
  Meter* meter = nullptr;  // for an extra repetition, which gives only hardware counters
};

// Runs one repetition. Whatever goes wrong becomes its status; only Stopped is thrown.
Repetition run_repetition(const Attempt& attempt, FixtureCache& fixtures);

}  // namespace numagauge
