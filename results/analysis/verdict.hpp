// The decision in words: which placement, by how much, why, and how to get it.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/ranking.hpp"

namespace numagauge {

struct Verdict {
  std::string subject;
  std::string winner;       // empty unless it really beats a rival, and nothing beats it
  std::string recommended;  // the simplest of the best; empty if there is nothing to go by
  std::string text;
  std::string how;  // to get the recommended placement in one's own program
};

Verdict judge(const Contest& contest, const Context& context);

// A run's verdicts, with what they all stand on said once, at the start.
struct Verdicts {
  std::string preamble;
  std::vector<Verdict> each;
  std::vector<std::string> how;
};
Verdicts judge(const Summary& summary);

}  // namespace numagauge
