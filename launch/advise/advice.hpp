// A user's program as a benchmark: as it is, and under each placement.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/plan/benchmark.hpp"

namespace numagauge {

struct Advice {
  std::vector<std::string> program;
  std::string path;
  std::string layout;  // empty for the default
  std::vector<std::string> placements;
  std::vector<int> threads;  // none leaves their number to the program
  std::vector<Binding> bindings;
  std::vector<std::string> next_touch_flags;
  std::string metric;  // a regular expression; empty for the wall time
  bool higher_is_better = false;
  std::string prepare;
  std::string check;
  std::string folder = {};  // for the program's output, once it exists
};

Plan plan_advice(const std::shared_ptr<const Advice>& advice, const Mapping& mapping);

}  // namespace numagauge
