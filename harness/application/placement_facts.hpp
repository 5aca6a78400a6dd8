// What a verdict needs to know of a placement.
#pragma once

#include "placement/placement.hpp"
#include "results/records/case_facts.hpp"

namespace numagauge {

void describe_placement(const Placement& placement, CaseFacts& facts);

}  // namespace numagauge
