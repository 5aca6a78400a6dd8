// Which thread takes which work. Each schedule is one file in schedules/.
#pragma once

#include <memory>
#include <string>

#include "base/registry.hpp"

namespace numagauge {

class Dealer;
class Queues;
struct QueueSetup;

// A schedule's file describes it in a function, and hands that function to NUMAGAUGE_REGISTER.
struct Schedule {
  std::string name;
  // What it asks of a program. Lists follow this order, and a placement's effort is the sum of its
  // policy's and its schedule's. Those that OpenMP has cost next to nothing. Any other has to be
  // written, which outweighs every page policy, so they count in hundreds.
  int effort = 0;
  std::string summary;  // the column "an item goes to" in docs/placement.md
  std::string advice;   // how to get it in one's own program, as a clause

  std::unique_ptr<Dealer> (*make_dealer)(const QueueSetup&) = nullptr;  // for known work
  std::unique_ptr<Queues> (*make_queues)(const QueueSetup&) = nullptr;  // for discovered work
  // Only for a schedule that steals: whether the items are so few that a thief would find none.
  bool (*cannot_steal)(const QueueSetup&) = nullptr;

  bool is_usual = false;           // a parallel loop has it unless the program asks for another
  bool is_openmp_dynamic = false;  // on OpenMP, that runtime's dynamic loop and tasks stand in

  bool steals() const { return cannot_steal != nullptr; }
};

using Schedules = Registry<Schedule>;

}  // namespace numagauge
