// All pages on one bank: the thesis's baseline.
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

PagePolicy bind_to_one_bank(const Mapping& /*mapping*/, const BankShares& named) {
  BankShares banks = named.empty() ? BankShares{{.bank = 0}} : named;
  if (banks.size() > 1 || banks.front().weight != 1) {
    throw InputError("one-bank takes one bank, as in one-bank:2; for several, use interleave:0/2");
  }
  return {.banks = [banks](int /*cluster*/) { return banks; }};
}

PolicyEntry one_bank_policy() {
  return {.name = "one-bank",
          .effort = 20,
          .summary = "all on bank 0",
          .advice = "start it with numactl --membind=NODE",
          .place = bind_to_one_bank,
          .takes_banks = true,
          .discovered_schedule = "waterfall",
          .process_policy = ProcessPolicy::bind,
          .is_baseline = true};
}
NUMAGAUGE_REGISTER(one_bank_policy);

}  // namespace
}  // namespace numagauge
