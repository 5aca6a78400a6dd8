// What `advise` says before it runs: how many runs it needs, and how long they take.
#pragma once

#include <optional>
#include <string>

#include "harness/plan/benchmark.hpp"
#include "harness/run/race.hpp"

namespace numagauge {

// "25 to 45 times", with the warm-up.
std::string runs_text(const Race& race);
// For --dry-run: each rival with its recipe, and the number of runs.
std::string rivals_text(const Plan& plan, const Race& race);

// These two give a message where one is worth the reader's time.
std::optional<std::string> too_few_repetitions(const Plan& plan, const Race& race);
std::optional<std::string> time_forecast(const Race& race, double seconds_a_run,
                                         double seconds_left);

}  // namespace numagauge
