// What an application declares: its data and its passes. The harness adds the placement, the
// threads, the timing and the evidence, so that no application names a policy.
#pragma once

#include <functional>
#include <memory>

#include "placement/data.hpp"
#include "placement/work/scheduler.hpp"

namespace numagauge {

class Trial;

// What the harness has set up for one repetition. It outlives the Passes that is started on it.
struct Stage {
  Team& team;
  Data& data;
  Scheduler& scheduler;
  bool cache_resident = false;
};

// An application's state for one repetition.
class Passes {
 public:
  explicit Passes(const Stage& stage) : stage_(stage) {}
  Passes(const Passes&) = delete;
  Passes& operator=(const Passes&) = delete;
  virtual ~Passes() = default;

  virtual void pass() = 0;
  // After the last pass: throws Invalid unless the output is the serial reference's. It may also
  // report metrics and write the user's output file.
  virtual void verify(Trial& trial) = 0;

 protected:
  const Stage& stage() const { return stage_; }
  // Runs `check` for every unit, on the thread that owns it.
  void for_own_units(const std::function<void(std::size_t unit, int cluster)>& check) const;

 private:
  Stage stage_;
};

struct Workload {
  DataSpec data;
  // The fewest units in a work item of known work; otherwise a thread has about 32 items. Where
  // this is only a preference, stealable_grain keeps it from leaving nothing to steal.
  std::size_t least_grain = 1;
  std::function<void()> prepare;  // computes the reference, the first time
  std::function<std::unique_ptr<Passes>(const Stage&)> start;
  Bytes bytes_per_pass = 0;   // read and written, for the metric `bandwidth`; 0 for none
  double serial_seconds = 0;  // a guess at one pass on one core
  double prepare_seconds = 0;
  Bytes other_bytes = 0;   // what it allocates beside its arrays, such as its reference
  Seating all_seats = {};  // if it has threads beside the Team's
};

}  // namespace numagauge
