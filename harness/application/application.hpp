// The life cycle that all applications share. An application declares its data and its passes; the
// placement, threads, timing and evidence are added here, so that it never names a policy.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "harness/plan/benchmark.hpp"
#include "placement/data.hpp"
#include "placement/placement.hpp"
#include "placement/work/scheduler.hpp"

namespace numagauge {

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
  // Units in a work item. Known work defaults to about 32 items a thread, of at least this many.
  std::size_t least_grain = 1;
  std::function<void()> prepare;  // computes the reference, the first time
  std::function<std::unique_ptr<Passes>(const Stage&)> start;
  Bytes bytes_per_pass = 0;   // read and written, for the metric `bandwidth`; 0 for none
  double serial_seconds = 0;  // a guess at one pass on one core
  double prepare_seconds = 0;
  Bytes other_bytes = 0;   // what it allocates beside its arrays, such as its reference
  Seating all_seats = {};  // if it has threads beside the Team's
};

// For applications that have only their fastest kernel.
enum class OnlyKernel { simd };
inline const Axis<OnlyKernel> kOnlyKernel =
    choice_axis("kernel", "the only one", Names<OnlyKernel>{"kernel", {"simd"}});
inline Sweep with_only_kernel(const Point& point, Request& request) {
  return Sweep(point).over(kOnlyKernel, request.values(kOnlyKernel, {OnlyKernel::simd}));
}

// The flags of every application, and its own.
std::vector<const Flag*> application_flags(std::vector<const Flag*> own);

class ApplicationPlanner {
 public:
  ApplicationPlanner(Request& request, Plan& plan, WorkKind work);

  // A `multiple` of a memory-sized working set, shrunk to fit with `overhead` times as much again
  // beside it.
  Bytes default_size(double overhead = 0, Bytes multiple = 1);
  // Whether quick has time for several inputs of that size.
  bool has_time_for_more() const;

  Section& section() { return plan_.info.sections.back(); }

  // Adds a case for each point under each placement, runtime and thread count. Unless the size is
  // a default, one that does not fit is an InputError.
  void add(const Sweep& sweep, bool default_sized,
           const std::function<Workload(const Point&, const Seating&)>& make);

 private:
  void keep_time();
  int most_threads() const;
  Bytes memory_sized_set() const;
  Sweep common_axes(const Point& own, const Workload& workload);
  void add_case(const Point& point, const Seating& seats,
                const std::shared_ptr<const Workload>& workload, bool default_sized);

  Request& request_;
  Plan& plan_;
  WorkKind work_;
  Axis<Placement> placement_axis_;
  std::vector<Placement> placements_;
  std::vector<int> threads_;
  std::vector<Binding> bindings_;
  std::string part_;  // of the machine, where quick cannot use all
};

// The axis `placement`, for probes that take a page policy.
Axis<Placement> placement_axis(WorkKind work);

}  // namespace numagauge
