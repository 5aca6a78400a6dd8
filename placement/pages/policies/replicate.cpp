// Every node reads its own copy of the input: the thesis's "4 SDRAM, Waterfall".
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

PolicyEntry replicate_policy() {
  return {.name = "replicate",
          .effort = 60,
          .summary = "read-only data copied to every node, the rest as `first-touch`",
          .advice =
              "give each node its own copy of the read-only data (numa_alloc_onnode), and pin "
              "the threads",
          .place = [](const Mapping&, const BankShares&) { return PagePolicy{.replicates = true}; },
          .discovered_schedule = "waterfall"};
}
NUMAGAUGE_REGISTER(replicate_policy);

}  // namespace
}  // namespace numagauge
