// One entry of a profile: the blocks that come from one place in the program.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "launch/profile/locality.hpp"
#include "launch/profile/places.hpp"

namespace numagauge::profiling {

inline const Names<Origin> kOriginNames{"kind", {"heap", "mapping", "static", "file", "rest"}};

enum class Action { none, initialise_in_parallel, interleave, replicate, smaller_pages };
inline const Names<Action> kActionNames{
    "action", {"none", "initialise-in-parallel", "interleave", "replicate", "smaller-pages"}};

struct Remedy {
  Action action = Action::none;
  std::string text;
};

struct Allocation {
  std::set<int> first_touchers() const;

  // Where it comes from.
  std::string site;
  std::string name;          // of its variable, if the source tells
  std::vector<Place> stack;  // the author's calls that allocated it, the innermost first
  Origin origin = Origin::heap;
  std::int64_t process = 0;
  Bytes bytes = 0;  // the most that was alive at once
  std::uint64_t blocks = 0;
  bool may_have_huge_pages = false;
  int policy = 0;  // the MPOL_ mode that places it

  // What was seen.
  std::uint64_t rounds_watched = 0;
  Bytes traffic = 0;
  Touches first_touches;
  std::string first_touch_site;  // empty if none was seen
  Usage usage;
  std::string use_site;  // the most frequent; empty if there is none

  // What follows from that.
  Locality locality;  // the one that is reported
  double cost = 0;
  Remedy remedy;
};

// All but the last three fields. Throws nothing for a program whose files are gone.
std::vector<Allocation> allocations_in(const Recording& recording);

}  // namespace numagauge::profiling
