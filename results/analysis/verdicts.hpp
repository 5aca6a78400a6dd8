// All of a run's verdicts, with what they stand on said once, at the start.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/verdict.hpp"

namespace numagauge {

struct Verdicts {
  std::string preamble;
  std::vector<Verdict> each;
  std::vector<HowTo> how;  // without repeats
};

Verdicts judge(const Summary& summary);

}  // namespace numagauge
