// A program's large allocations, each judged, the costliest first.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/profile/allocation.hpp"

namespace numagauge::profiling {

// The machine for which the local shares are given.
struct Target {
  std::optional<Mapping> other;  // absent for the one on which the program ran
  std::string name;              // of the other, as the user gave it
  bool host_has_one_node = false;
  int inherited_policy = 0;  // the MPOL_ mode with which the program was started
};

struct Profile {
  bool is_prediction = false;
  std::string basis;  // a sentence that says what the local shares are
  std::uint64_t rounds = 0;
  std::uint64_t uses = 0;
  std::vector<Allocation> allocations;
  // The share of all traffic that is local, over the allocations that have one.
  std::optional<double> local_share;
  std::vector<std::string> notes;
};

// `left_out` processes found no room to record.
Profile profile_of(const std::vector<Recording>& recordings, std::size_t left_out,
                   const Target& target);

// "u, 2.0 GiB  25% local"
std::string headline_of(const Allocation& allocation, const Profile& profile);
// "812 uses in 14 rounds, and 32 first touches"
std::string samples_of(const Allocation& allocation);
std::string profile_text(const Profile& profile);

}  // namespace numagauge::profiling
