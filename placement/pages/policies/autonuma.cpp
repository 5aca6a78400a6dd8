// The kernel's NUMA balancer. It makes sampled pages fault, and moves them to whoever uses them.
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

// Locality usually settles in this time, whatever the size.
constexpr double kUsualSettlingSeconds = 15;

PagePolicy leave_to_balancer(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  const PageMover balancer{
      .refusal = balancer_refusal,
      .guess_seconds = [](double /*gigabytes*/) { return kUsualSettlingSeconds; },
      // Any policy of our own would opt the range out of balancing.
      .needs_default_policy = true,
      .hides_pages = true,
      .is_gradual = true,
      // The balancer scans a process ever more slowly as it ages.
      .needs_fresh_process = true};
  return {.serial_start = true, .mover = balancer};
}

PolicyEntry autonuma_policy() {
  return {.name = "autonuma",
          .effort = 10,
          .summary = "serial start; the kernel's balancer may move them",
          .advice = "leave kernel.numa_balancing on and set no memory policy",
          .place = leave_to_balancer,
          .process_policy = ProcessPolicy::kernel_default};
}
NUMAGAUGE_REGISTER(autonuma_policy);

}  // namespace
}  // namespace numagauge
