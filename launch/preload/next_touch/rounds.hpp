// A round: memory is armed, threads touch it, and what is left is opened again. phases.hpp decides
// when one begins. Everything here runs in our signal handlers, and takes the lock itself.
#pragma once

#include <atomic>

#include "launch/preload/next_touch/chunks.hpp"
#include "launch/preload/next_touch/observer.hpp"
#include "launch/preload/next_touch/obstacle.hpp"

namespace numagauge::preload {

enum class Purpose {
  move,    // arms all data, and brings each chunk to the thread that touches it
  sample,  // arms a little, and only notes whether it is near that thread
};

struct RoundPlan {
  Purpose purpose = Purpose::move;
  SampleUnit sample_unit = SampleUnit::huge_page;
  Bytes chunk_size = 0;  // it is raised if the process could not have so many chunks
  Bytes huge_pages_from = 0;
  bool moves_serial_touches = false;
  const Observer* observer = nullptr;  // with one, nothing is moved
};

// The present round, or else the last.
struct Round {
  std::atomic<bool> is_open{false};
  RoundPlan plan;
  Bytes armed = 0;
  Obstacle interruption;  // what ended it early, if anything did
  Bytes left_closed = 0;  // by that

  // Of the chunks that parallel work has touched: their number, their pages, and those on the
  // toucher's node.
  std::atomic<int> touches{0};
  std::atomic<Bytes> seen{0};
  std::atomic<Bytes> near{0};
  // What a leader has touched since any other thread last touched anything.
  std::atomic<Bytes> touched_serially{0};
  std::atomic<Time> last_touch{};
  std::atomic<long> cost_ns{0};  // the time that it has taken from the program's threads
};

const Round& current_round();
Bytes all_moved_bytes();

// Ends a round that is open. The caller must be watched, and be in no system call.
Obstacle begin_round(const RoundPlan& plan);
void end_round(Obstacle interruption = {});
// The same, and switches the caller's interception off before another round can begin.
void end_round_and_rest(Obstacle interruption);
// Ends the round, and all interception, for good.
void give_up(Obstacle reason);
// That reason, once there is one.
Obstacle final_obstacle();

// False if the fault is the program's own.
bool serve_fault(Address address);
// Records the caller's system call, and makes it safe to go ahead. `may_rest` lets a thread that
// has used up its allowance switch interception off.
void admit_call(const Call& made, bool may_rest);
// The same for the clone of a pthread_create, and for the return from a handler of the program's.
// The clone is announced first, so that a round which it brings on spares the new stack.
void announce_new_thread(const Call& made);
void admit_new_thread(const Call& made);
void admit_signal_return(Address context);

}  // namespace numagauge::preload
