#include "placement/pages/policies/policies.hpp"

namespace numagauge::policies {

PagePolicy interleave(const Mapping& mapping, const BankShares& named) {
  BankShares banks = named;
  if (named.empty()) {
    for (const int bank : mapping.near_banks()) banks.push_back({bank});
  }
  return {.banks = [banks](int /*cluster*/) { return banks; }};
}

}  // namespace numagauge::policies
