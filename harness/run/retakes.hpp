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
  Retakes();

  // As run_repetition, with the warnings `disturbed` and `throttled` for what befell the whole
  // process meanwhile.
  Repetition take(const Attempt& attempt, FixtureCache& fixtures);

 private:
  Repetition take_once(const Attempt& attempt, FixtureCache& fixtures);

  OtherWorkWatch other_work_;
  int vain_in_a_row_ = 0;
};

}  // namespace numagauge
