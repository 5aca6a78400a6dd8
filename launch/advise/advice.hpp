// A user's program as a benchmark: as it is, and under each placement.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/plan/benchmark.hpp"
#include "launch/advise/timed_program.hpp"

namespace numagauge {

// The rival that runs the program without numagauge.
inline const std::string kAsIs = "as-is";

struct Advice {
  TimedProgram program;
  std::string layout;  // empty for the default
  std::vector<std::string> placements;
  std::vector<int> threads;  // none leaves their number to the program
  std::vector<Binding> bindings;
  std::vector<std::string> next_touch_flags;
};

// The cases share `advice`, so its program's folder may be set after planning. `mapping` must
// outlive them. Throws InputError for a bad --metric.
Plan plan_advice(const std::shared_ptr<const Advice>& advice, const Mapping& mapping);

}  // namespace numagauge
