// Turns an application's workloads into cases: one for each placement, runtime and thread count.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "harness/application/application_axes.hpp"
#include "harness/application/thread_choice.hpp"
#include "harness/application/workload.hpp"
#include "harness/plan/benchmark.hpp"

namespace numagauge {

// It refers to the request and the plan, and lives only while the application plans.
class ApplicationPlanner {
 public:
  // Opens a section of the plan. Throws InputError for a bad value of a common flag.
  ApplicationPlanner(Request& request, Plan& plan, WorkKind work);

  // A `multiple` of a memory-sized working set, shrunk to fit with `overhead` times as much again
  // beside it.
  Bytes default_size(double overhead = 0, Bytes multiple = 1);
  // Whether quick has time for several inputs of that size.
  bool has_time_for_more() const { return threads_.has_time_for_more(); }

  Section& section() { return plan_.info.sections.back(); }

  // Adds the cases for each point. Unless the size is a default, one that does not fit is an
  // InputError.
  void add(const Sweep& sweep, bool default_sized,
           const std::function<Workload(const Point&, const Seating&)>& make);

 private:
  Sweep common_axes(const Point& own, const Workload& workload);
  Case& add_case(const Point& point, const Seating& seats,
                 const std::shared_ptr<const Workload>& workload);
  void check_fit(Case& planned, const Point& point, bool default_sized) const;
  void link_to_serial_start(Case& planned, const Point& point) const;
  void link_to_one_thread(Case& planned, const Point& point);

  Request& request_;
  Plan& plan_;
  WorkKind work_;
  ThreadChoice threads_;
  Axis<Placement> placement_axis_;
  std::vector<Placement> placements_;
};

}  // namespace numagauge
