// What an allocation's samples say about how the threads use it. None of this depends on the
// machine.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "base/names.hpp"
#include "launch/profile/recording.hpp"

namespace numagauge::profiling {

inline constexpr Bytes kSmallPage = 4 * kKiB;
inline constexpr Bytes kHugePage = 2 * kMiB;
// With fewer uses, a local share is uncertain by more than 15 points. Uses within one round go
// together, so it takes several of those too.
inline constexpr std::size_t kLeastUses = 40;
inline constexpr std::size_t kLeastRounds = 3;

enum class Pattern { one_user, partitioned, shared, unused };
inline const Names<Pattern> kPatternNames{"pattern",
                                          {"private", "partitioned", "shared", "unused"}};

// Where a touch lies in its block, from 0 to 1.
double position_of(const Touch& touch);

// The stretch in which four fifths of one thread's uses lie.
struct Part {
  int thread = 0;
  double begin = 0;
  double end = 0;
  std::size_t uses = 0;
};

struct Usage {
  bool has_enough_samples() const { return uses.size() >= kLeastUses && rounds >= kLeastRounds; }

  // Those of parallel work, if there is any. Filling an array or checking it afterwards would
  // otherwise give every page a second user.
  Touches uses;
  std::size_t serial_uses = 0;  // that were left out
  std::size_t rounds = 0;       // that saw a use
  Pattern pattern = Pattern::unused;
  std::vector<Part> parts;    // by thread
  bool is_in_blocks = false;  // each thread keeps to one stretch
  bool is_written = false;
};

// The rounds in which any thread but the main one touched anything.
std::set<std::uint32_t> parallel_rounds_of(const Recording& recording);
Usage usage_of(const Touches& uses, const std::set<std::uint32_t>& parallel_rounds);

}  // namespace numagauge::profiling
