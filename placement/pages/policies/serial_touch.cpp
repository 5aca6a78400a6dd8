// What a program gets that nobody has tuned: its main thread writes all the data first.
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

PolicyEntry serial_touch_policy() {
  return {
      .name = "serial-touch",
      .effort = 0,
      .summary = "where the main thread first wrote them",
      .advice = "change nothing about allocation",
      .place = [](const Mapping&, const BankShares&) { return PagePolicy{.serial_start = true}; },
      .is_unchanged_program = true};
}
NUMAGAUGE_REGISTER(serial_touch_policy);

}  // namespace
}  // namespace numagauge
