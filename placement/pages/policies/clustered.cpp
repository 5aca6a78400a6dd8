// The thesis's placement: each cluster's part is bound to that cluster's bank.
#include <algorithm>

#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

// With named banks, such as each cluster's HBM, cluster i takes the i-th.
PagePolicy bind_to_own_banks(const Mapping& mapping, const BankShares& named) {
  BankShares banks = named;
  if (named.empty()) {
    for (int cluster = 0; cluster < mapping.clusters(); ++cluster)
      banks.push_back({mapping.bank_of(cluster)});
  }
  const bool weighted = std::any_of(banks.begin(), banks.end(),
                                    [](const BankShare& share) { return share.weight != 1; });
  if (weighted || std::ssize(banks) != mapping.clusters()) {
    throw InputError("clustered takes one bank for each of the {}, without weights",
                     count_of(mapping.clusters(), "cluster"));
  }
  return {.banks = [banks](int cluster) { return BankShares{banks[cluster]}; }};
}

PolicyEntry clustered_policy() {
  return {.name = "clustered",
          .effort = 70,
          .summary = "part i bound to cluster i's bank",
          .advice =
              "bind each node's part of the data to it with numagauge_place or mbind, and pin that "
              "part's threads there",
          .place = bind_to_own_banks,
          .takes_banks = true,
          .known_schedule = "clustered",
          .discovered_schedule = "clustered"};
}
NUMAGAUGE_REGISTER(clustered_policy);

// The thesis's final design has a name of its own, which stands for clustered+clustered-stealing.
PolicyEntry clustered_stealing_policy() {
  PolicyEntry entry = clustered_policy();
  entry.same_pages_as = entry.name;
  entry.name = "clustered-stealing";
  entry.effort = 80;
  entry.summary = "as `clustered`";
  entry.known_schedule = "clustered-stealing";
  entry.discovered_schedule = "clustered-stealing";
  return entry;
}
NUMAGAUGE_REGISTER(clustered_stealing_policy);

}  // namespace
}  // namespace numagauge
