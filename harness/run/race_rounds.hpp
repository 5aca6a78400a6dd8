// Runs one plan as a race (race.hpp), and journals it as rounds.hpp does.
#pragma once

#include <functional>
#include <string>

#include "harness/run/race.hpp"
#include "harness/run/rounds.hpp"

namespace numagauge {

// A case throws these for what is not its own fault, so its run is not recorded. Like Stopped, they
// are no std::exception.
struct OutOfTime {};
struct CannotGoOn {
  std::string reason;
};

// Between the plan's cases that are not skipped, now or in the journal.
Race race_of(const Plan& plan, const RaceRules& rules, const std::vector<Repetition>& so_far = {});

struct RaceSettings {
  RaceRules rules;
  std::function<double()> seconds_left;
  // True where a daemon starts the work, whose CPU time would then pass for a disturbance.
  bool is_work_elsewhere = false;
};

// Measures again what has failed before, and then runs what the race still lacks. Returns false if
// time ran out before a verdict. Throws Stopped, and Error for CannotGoOn.
bool run_race(const Plan& plan, const Rounds& rounds, const RaceSettings& settings,
              RunWriter& writer);

}  // namespace numagauge
