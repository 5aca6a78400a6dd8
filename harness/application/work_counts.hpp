// Who ran how many work items, and who stole them, as means for one pass.
#pragma once

#include <vector>

#include "harness/application/workload.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

class WorkCounts {
 public:
  // Raids count from now on. The stage must outlive this.
  explicit WorkCounts(const Stage& stage);

  // Adds the items of the pass that has just ended. Not every pass needs to be added.
  void add_last_pass();
  // `passes` is the number of all passes since construction.
  void report(Trial& trial, double passes) const;

 private:
  const Stage& stage_;
  Raids raids_before_;
  std::vector<double> items_by_cluster_;
  double imbalance_ = 0;
  double passes_added_ = 0;
};

}  // namespace numagauge
