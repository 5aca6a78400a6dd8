// Follows the program's phases, and decides when a round begins.
//
// A move is due when a leader has filled memory on its own. It waits until parallel work begins:
// until a leader starts or wakes a thread, or a worker is seen busy after the fill has ended. Then
// samples check the result, at intervals that double while the pages are near their users. A poor
// sample makes another move due, but ever more rarely, since moving cannot help data that all
// threads share.
#pragma once

#include <optional>

#include "launch/preload/next_touch/obstacle.hpp"

namespace numagauge::preload {

enum class Occasion {
  wakes_a_thread,  // the caller is about to start or wake one
  tick,
  other_call,
};

// A share of near pages below this makes a move due, and is called poor.
inline constexpr double kLeastGoodShare = 0.85;

// Before the first thread starts.
void start_following();
// As the program exits. No further round begins.
void stop_following();
// From our handlers, in a watched thread that holds no lock.
void follow_program(Occasion occasion);
// Whether a round is waiting for all threads to be enlisted.
bool wants_all_threads();
// Whether the caller is a leader that should be enlisted, so that it is seen waking its workers.
bool wants_caller();

// What came of it all, for the closing line.
struct Findings {
  Bytes armed = 0;  // in the largest round
  Bytes moved = 0;
  std::optional<double> near_share;  // of the pages that parallel work was last seen to touch
  bool is_from_sample = false;       // and not from the move itself
  Time sampled_at{};
  bool moving_did_not_help = false;
  Bytes used_in_parallel = 0;  // in the last move
  Bytes left_unplaced = 0;     // filled since then, or still closed when it was interrupted
  Obstacle obstacle;           // what last kept a round from beginning, or interrupted a move
  bool is_before_delay = false;
};
Findings findings();

}  // namespace numagauge::preload
