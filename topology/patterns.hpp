// The thesis's congestion patterns, for any layout.
#pragma once

#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

enum class Pattern { nearest, vertical_swap, opposite, same_bank };
inline const Names<Pattern> kPatternNames{"pattern",
                                          {"nearest", "vertical-swap", "opposite", "same-bank"}};

// The bank that each cluster uses. Vertical swap and opposite are the one-to-one assignments to
// other banks with the least and the greatest total distance; with one bank, they are empty.
std::vector<int> pattern_banks(const Mapping& mapping, Pattern pattern);

}  // namespace numagauge
