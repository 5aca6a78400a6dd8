// What `run` and `advise` share: from a plan to a finished run folder.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "harness/run/rounds.hpp"

namespace numagauge::cli {

// --repetitions, --out, --resume and the like.
std::vector<Option> measurement_options();

struct Measurement {
  const Mapping& mapping;
  // All options that decide the cases; --resume refuses any others.
  Strings options;
  std::function<std::vector<Plan>(const MemoryBudget& room, int repetitions)> plan;
  // Called with the run folder, once it exists. The plans are made again after it, and only then
  // recorded, so they may tell what it has found.
  std::function<void(const std::string& folder)> prepare = nullptr;
  // These replace run_rounds and dry_run_text. `run` returns false if it has not finished.
  std::function<bool(const std::vector<Plan>&, const Rounds&, RunWriter&)> run = nullptr;
  std::function<std::string()> dry_run = nullptr;
};

// The options that decide the cases: all but those that only say where and how long to run.
Strings deciding_options(const Arguments& arguments);
// The part of a time limit that is left for measuring, since writing the files takes a moment too.
double measuring_seconds(double limit);
int measure(const Measurement& measurement, const Arguments& arguments);

}  // namespace numagauge::cli
