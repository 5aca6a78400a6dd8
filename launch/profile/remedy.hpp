// Says what an allocation's samples show, and chooses one piece of advice.
#pragma once

#include <string>

#include "launch/profile/allocation.hpp"

namespace numagauge::profiling {

// A local share from this one on leaves too little to gain.
inline constexpr double kGoodLocalShare = 0.9;

// "filled by one thread at solver.c:57, then used in 16 blocks"
std::string story_of(const Allocation& allocation);
// `locality` is what the advice is to improve.
Remedy remedy_for(const Allocation& allocation, const Locality& locality);

}  // namespace numagauge::profiling
