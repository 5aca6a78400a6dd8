// The blocks that the present round watches, and what a touch of one does.
//
// Who touches an armed page first says little: of threads that all sweep an array, the one beside
// the memory is always ahead. So a page is closed again as soon as its visitor has moved on to the
// next, and every visit within a window of time is seen.
#pragma once

#include <atomic>

#include "launch/preload/profile/blocks.hpp"

namespace numagauge::preload {

struct Watch {
  Block block;        // as it was when the round began
  Bytes stratum = 0;  // one sampled page stands for this much
  int quota = 0;      // the window ends after so many visits; 0 if only first touches are watched
  Time stands_for{};  // the part of the run for which the window is taken to be typical

  std::atomic<bool> has_ended{false};
  std::atomic<int> faults{0};
  std::atomic<int> visits{0};
  std::atomic<int> writes{0};
  std::atomic<bool> is_settled{false};
};

// These build a round, under the blocks' lock and while none is open. Blocks come in rising order.
void forget_watches();
Watch* add_watch(const Block& block, Bytes stratum, int quota, Time stands_for);
// Just before the round begins.
void start_windows(int threads);

bool is_resident(Address page);

// An Observer's two functions of these names.
bool serve_watched_fault(Address address);
void serve_watched_call(Address address);

}  // namespace numagauge::preload
