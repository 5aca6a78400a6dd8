// Policies in which the threads' own accesses decide where pages go.
#include "placement/pages/policies/policies.hpp"

namespace numagauge::policies {

PagePolicy serial_touch(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  return {.serial_start = true};
}

PagePolicy first_touch(const Mapping& /*mapping*/, const BankShares& /*named*/) { return {}; }

PagePolicy next_touch(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  return {.serial_start = true, .motion = PagePolicy::Motion::next_touch};
}

PagePolicy autonuma(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  return {.serial_start = true, .motion = PagePolicy::Motion::balancer};
}

PagePolicy replicate(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  return {.replicates = true};
}

}  // namespace numagauge::policies
