// A placement is a page policy and a schedule. docs/placement.md has the tables.
#pragma once

#include <string>
#include <vector>

#include "placement/pages/page_policy.hpp"
#include "placement/work/schedule.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

// Known work is listed before a pass; discovered work turns up while it runs.
enum class WorkKind { known, discovered };

struct Placement {
  // Reads "first-touch", "one-bank:2" or "interleave:0=3/2=1+flat-stealing". Throws InputError.
  static Placement parse(std::string_view typed, const Mapping& mapping, WorkKind work);
  // From the simplest to adopt to the most involved.
  static std::vector<std::string> names() { return PagePolicies::names(); }

  // Whether the user named neither banks nor a schedule.
  bool is_plain() const { return name == policy->name; }
  // For the libraries: throws Error if the policy would leave pages where they are, although there
  // is another node to move them to.
  void check_mover() const;

  std::string name;                     // as the user wrote it
  const PolicyEntry* policy = nullptr;  // in the registry
  std::string pages_name;               // with its banks
  std::string pages_advice;
  PagePolicy pages;
  Schedule schedule;
  int effort = 0;  // lower is simpler to adopt in one's own program
};

}  // namespace numagauge
