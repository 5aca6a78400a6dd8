// Each thread initialises its own slice, and the kernel puts a page where it is first written.
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

PolicyEntry first_touch_policy() {
  return {.name = "first-touch",
          .effort = 40,
          .summary = "each worker initialises its own part",
          .advice =
              "initialise each array in a parallel loop with the same static schedule as the "
              "loops that use it, or give it to numagauge_place, and set OMP_PROC_BIND=spread "
              "OMP_PLACES=cores",
          .place = [](const Mapping&, const BankShares&) { return PagePolicy{}; },
          .process_policy = ProcessPolicy::local};
}
NUMAGAUGE_REGISTER(first_touch_policy);

}  // namespace
}  // namespace numagauge
