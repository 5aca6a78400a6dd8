// What `run` and `advise` share: from a plan to a finished run folder.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "harness/plan/benchmark.hpp"

namespace numagauge::cli {

// --repetitions, --out, --resume and the like.
std::vector<Option> measurement_options();

struct Measurement {
  const Mapping& mapping;
  // All options that decide the cases; --resume refuses any others.
  Strings options;
  std::function<std::vector<Plan>(const MemoryBudget& room, int repetitions)> plan;
  // Called with the run folder, once it exists.
  std::function<void(const std::string& folder)> on_start = nullptr;
};

// The options that decide the cases: all but those that only say where and how long to run.
Strings deciding_options(const Arguments& arguments);
int measure(const Measurement& measurement, const Arguments& arguments);

}  // namespace numagauge::cli
