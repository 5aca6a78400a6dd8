// Pages take turns over the banks, so that no bank is a bottleneck and no thread is favoured.
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

PagePolicy interleave_banks(const Mapping& mapping, const BankShares& named) {
  BankShares banks = named;
  if (named.empty()) {
    for (const int bank : mapping.near_banks()) banks.push_back({bank});
  }
  return {.banks = [banks](int /*cluster*/) { return banks; }};
}

PolicyEntry interleave_policy() {
  return {
      .name = "interleave",
      .effort = 30,
      .summary = "round-robin over the banks",
      .advice = "start it with numactl --interleave=all, or numagauge exec --placement interleave",
      .advice_with_banks = "give each array to numagauge_place with the placement \"{}\"",
      .place = interleave_banks,
      .takes_banks = true,
      .process_policy = ProcessPolicy::interleave};
}
NUMAGAUGE_REGISTER(interleave_policy);

}  // namespace
}  // namespace numagauge
