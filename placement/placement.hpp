// Placement = pages x schedule. docs/placement.md has the table.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

struct BankShare {
  int bank = 0;
  int weight = 1;
};
using BankShares = std::vector<BankShare>;

// Says where pages belong. Data carries it out, and derives from it both the memory that it needs
// and the promise that the census checks.
struct PagePolicy {
  enum class Motion { none, next_touch, balancer };

  // The banks for a cluster's part. None: wherever its pages are first written.
  std::function<BankShares(int cluster)> banks = [](int /*cluster*/) { return BankShares{}; };
  bool serial_start = false;  // the main thread writes all the data
  bool replicates = false;    // read-only data is copied to every cluster's node
  Motion motion = Motion::none;
};

enum class Schedule { fixed, dynamic, waterfall, clustered, flat_stealing, clustered_stealing };
inline const Names<Schedule> kScheduleNames{
    "schedule",
    {"static", "dynamic", "waterfall", "clustered", "flat-stealing", "clustered-stealing"}};

// Known work is listed before a pass; discovered work turns up while it runs.
enum class WorkKind { known, discovered };

struct Placement {
  // "first-touch", "one-bank:2", "interleave:0=3/2=1+flat-stealing". Throws InputError.
  static Placement parse(std::string_view text, const Mapping& mapping, WorkKind work);
  // From the simplest to adopt to the most involved.
  static std::vector<std::string> names();

  std::string name;
  std::string pages_name;  // with its banks
  PagePolicy pages;
  Schedule schedule = Schedule::fixed;
  int effort = 0;  // lower is simpler to adopt in one's own program
};

}  // namespace numagauge
