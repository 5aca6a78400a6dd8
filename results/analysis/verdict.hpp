// The decision in words: which placement, by how much, why, and how to get it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/analysis/ranking.hpp"

namespace numagauge {

// How to get a placement in one's own program.
struct HowTo {
  std::string text;
  bool ends_in_command = false;  // it must stay on one line, for copying
  std::string script = {};       // lines to paste, which follow the text

  bool operator==(const HowTo&) const = default;
};

struct Verdict {
  std::string subject;
  std::string winner;       // empty unless it really beats a rival, and nothing beats it
  std::string recommended;  // the simplest of the best; empty if there is nothing to go by
  std::string text;
  HowTo how;          // for the recommended placement
  Warnings warnings;  // of all measured rivals; the text says whose they are
  // For a user's program: the launch of the recommended rival, or without one, of the first.
  std::optional<Recipe> recipe;
  // Where that needs numagauge, the best rival that does not.
  std::string portable_rival;
  std::optional<Recipe> portable_recipe;
};

// What a verdict ends with: its recipes, or else its `how`.
std::vector<HowTo> closing_advice(const Verdict& verdict);

Verdict judge(const Contest& contest, const Context& context);

// Whether all banks are one NUMA node, so that pages have nowhere else to be.
bool has_one_node(const MappingRecord& mapping);

}  // namespace numagauge
