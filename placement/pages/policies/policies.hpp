// Each takes the banks that the user named after the colon, if any.
#pragma once

#include "placement/placement.hpp"

namespace numagauge::policies {

using Factory = PagePolicy(const Mapping& mapping, const BankShares& named);

Factory one_bank, clustered;
Factory interleave;
Factory serial_touch, first_touch, next_touch, autonuma, replicate;

}  // namespace numagauge::policies
