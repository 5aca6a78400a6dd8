// The decision in words: which placement, by how much, why, and how to get it.
#pragma once

#include <string>
#include <vector>

#include "results/analysis/ranking.hpp"

namespace numagauge {

// How to get a placement in one's own program.
struct HowTo {
  std::string text;
  bool ends_in_command = false;  // it must stay on one line, for copying

  bool operator==(const HowTo&) const = default;
};

struct Verdict {
  std::string subject;
  std::string winner;       // empty unless it really beats a rival, and nothing beats it
  std::string recommended;  // the simplest of the best; empty if there is nothing to go by
  std::string text;
  HowTo how;          // for the recommended placement
  Warnings warnings;  // of all measured rivals; the text says whose they are
};

Verdict judge(const Contest& contest, const Context& context);

// Whether all banks are one NUMA node, so that pages have nowhere else to be.
bool has_one_node(const MappingRecord& mapping);

}  // namespace numagauge
