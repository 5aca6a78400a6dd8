// The ALMOS paper's policy: after a serial start, each chunk moves to the thread that next uses it.
#include <set>

#include "placement/pages/huge_pages.hpp"
#include "placement/pages/next_touch.hpp"
#include "placement/pages/page_policy.hpp"

namespace numagauge {
namespace {

// All threads together fault and move pages at about this speed.
constexpr double kMovedGigabytesPerSecond = 4;

// A huge page moves as a whole, so chunks end where huge pages end. Where two parts meet, the pages
// are small, and so are the chunks.
std::vector<Bytes> chunk_starts(const MovableArray& array) {
  const Bytes size = array.bytes.size();
  std::set<Bytes> starts{0};
  const auto cut_up = [&](std::span<std::byte> stretch, PageKind pages) {
    const Bytes chunk = NextTouch::chunk_for(size, array.parts, pages);
    const Bytes begin = stretch.data() - array.bytes.data();
    for (Bytes offset = 0; offset < stretch.size(); offset += chunk) starts.insert(begin + offset);
    starts.insert(begin + stretch.size());
  };
  cut_up(whole_pages_in(array.bytes, page_size(array.pages)), array.pages);
  for (const std::span<std::byte> frame : array.split_frames) cut_up(frame, PageKind::base);
  starts.erase(size);
  return {starts.begin(), starts.end()};
}

std::shared_ptr<void> arm_next_touch(const MovableArray& array) {
  if (!array.is_borrowed) return std::make_shared<NextTouch>(array.bytes, chunk_starts(array));
  NextTouch::arm_borrowed(array.bytes, chunk_starts(array));
  return nullptr;
}

PagePolicy move_on_next_touch(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  const PageMover mover{
      .release = arm_next_touch,
      .guess_seconds = [](double gigabytes) { return gigabytes / kMovedGigabytesPerSecond; },
      .works_by_faults = true};
  return {.serial_start = true, .mover = mover};
}

PolicyEntry next_touch_policy() {
  return {.name = "next-touch",
          .effort = 50,
          .summary = "serial start; each chunk moves to its next user",
          .advice =
              "start it with numagauge exec --placement auto-next-touch, or give each array to "
              "numagauge_place",
          .place = move_on_next_touch,
          .pays_off_later = true};
}
NUMAGAUGE_REGISTER(next_touch_policy);

}  // namespace
}  // namespace numagauge
