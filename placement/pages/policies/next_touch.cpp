// The ALMOS paper's policy: after a serial start, each chunk moves to the thread that next uses it.
#include "placement/pages/next_touch.hpp"
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

// All threads together fault and move pages at about this speed.
constexpr double kMovedGigabytesPerSecond = 4;

std::shared_ptr<void> arm_next_touch(const MovableArray& array) {
  const Bytes chunk = NextTouch::chunk_for(array.bytes.size(), array.parts, array.pages);
  return std::make_shared<NextTouch>(array.bytes, chunk);
}

PagePolicy move_on_next_touch(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  const PageMover mover{.release = arm_next_touch, .guess_seconds = [](double gigabytes) {
                          return gigabytes / kMovedGigabytesPerSecond;
                        }};
  return {.serial_start = true, .mover = mover};
}

PolicyEntry next_touch_policy() {
  return {.name = "next-touch",
          .effort = 50,
          .summary = "serial start; each chunk moves to its next user",
          .advice = "start it with numagauge exec --placement auto-next-touch",
          .place = move_on_next_touch,
          .pays_off_later = true};
}
NUMAGAUGE_REGISTER(next_touch_policy);

}  // namespace
}  // namespace numagauge
