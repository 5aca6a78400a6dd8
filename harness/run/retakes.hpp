// A disturbed repetition is taken again a few times, and only then keeps its warning.
//
// Whether to take it again never depends on its figure, so retakes favour no rival and hide no slow
// sample that the machine itself gave.
#pragma once

#include "harness/run/other_work.hpp"
#include "harness/run/repetition.hpp"

namespace numagauge {

class Retakes {
 public:
  // From now on it notices when the process is stopped and continued.
  explicit Retakes(bool watches_other_work = true);

  // As run_repetition, with the warnings `disturbed` and `throttled` for what befell the whole
  // process meanwhile.
  Repetition take(const Attempt& attempt, FixtureCache& fixtures);

 private:
  Repetition take_once(const Attempt& attempt, FixtureCache& fixtures);
  bool has_company();

  bool watches_other_work_;
  OtherWorkWatch other_work_;
  int vain_in_a_row_ = 0;
};

// How often the case ran for this repetition: once, and once more for each retake.
double runs_behind(const Repetition& repetition);

}  // namespace numagauge
