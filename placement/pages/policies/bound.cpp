// Policies that bind each part to one bank.
#include <algorithm>

#include "placement/pages/policies/policies.hpp"

namespace numagauge::policies {

PagePolicy one_bank(const Mapping& /*mapping*/, const BankShares& named) {
  if (named.size() > 1 || (named.size() == 1 && named.front().weight != 1)) {
    throw InputError("one-bank takes one bank, as in one-bank:2; for several, use interleave:0/2");
  }
  const int bank = named.empty() ? 0 : named.front().bank;
  return {.banks = [bank](int /*cluster*/) { return BankShares{{bank}}; }};
}

// With named banks, such as each cluster's HBM, cluster i takes the i-th.
PagePolicy clustered(const Mapping& mapping, const BankShares& named) {
  BankShares banks = named;
  for (int cluster = 0; named.empty() && cluster < mapping.clusters(); ++cluster)
    banks.push_back({mapping.bank_of(cluster)});
  const bool weighted = std::any_of(banks.begin(), banks.end(),
                                    [](const BankShare& share) { return share.weight != 1; });
  if (weighted || std::ssize(banks) != mapping.clusters()) {
    throw InputError("clustered takes one bank for each of the {}, without weights",
                     count_of(mapping.clusters(), "cluster"));
  }
  return {.banks = [banks](int cluster) { return BankShares{banks[cluster]}; }};
}

}  // namespace numagauge::policies
