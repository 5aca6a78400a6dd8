#include "launch/preload/next_touch/phases.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>

#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/support/proc.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

// A leader works alone if this share of the process's page faults is its own.
constexpr double kSerialShareOfFaults = 0.75;
// A fill makes a move due if it raises the process's peak by this part. The peak cannot do so
// often.
constexpr Bytes kPartOfPeak = 16;
// A move is worth repeating if this part of its memory went to serial work or was left closed.
constexpr Bytes kPartWorthRepeating = 8;
// After so many repeats only new data or a poor sample brings another move.
constexpr int kMostRepeats = 4;
// Idle workers spin, so a busy worker means parallel work only after this long without serial work.
constexpr Time kSerialWorkLingers = 25ms;

// The usual chunk. If a move does not help, the next has chunks of a quarter the size.
constexpr Bytes kFirstChunkSize = 256 * kKiB;
constexpr Bytes kLeastChunkSize = 16 * kKiB;
// A region of this size keeps its huge pages, at the price of one at each border between nodes.
constexpr Bytes kHugePagesFrom = 128 * kMiB;

constexpr Time kFirstSampleGap = 30ms;
constexpr Time kLongestSampleGap = 4s;
// Where samples are costly, the gap is stretched so that they take the 200th part of one thread's
// time; but only so far, since a change of phase must still be noticed.
constexpr int kGapPerSampleCost = 200;
constexpr int kLongestStretch = 8;
// A sample with fewer touches says nothing.
constexpr int kLeastTouches = 6;
// A round that nobody touches for this long, although workers are busy, has done what it can.
constexpr Time kLongestIdleRound = 1s;
// It must also have seen this many of their ticks, since the process may merely have been waiting.
constexpr int kLeastIdleTicks = 20;
// A move that has hardly begun waits longer, since its workers may only be spinning at their start.
constexpr Time kLongestUnusedMove = 20s;
// Poor samples bring this many moves at once; each further one waits twice as long as the last.
constexpr int kPromptCorrections = 2;
constexpr int kGapPerMoveCost = 10;

// Threads stay enlisted for this long while a round waits for the last of them. If it waits in
// vain, the next attempt comes after a pause that doubles each time.
constexpr Time kPatience = 250ms;
constexpr int kMostDoublings = 8;

// Only the thread that has set `is_deciding` changes these.
struct State {
  Time not_before{};  // --arm-after
  bool is_delayed = false;

  // Serial work.
  Bytes filled = 0;  // since the last move
  Bytes peak = 0;    // the largest resident size at any move
  Time last_fill{};
  Time next_look{};
  bool has_new_data = false;
  bool is_first_data = true;  // nothing has been filled since the first thread started

  // Moves.
  bool should_repeat = false;
  int repeats = 0;
  bool is_misplaced = false;
  int corrections = 0;
  Time next_correction{};
  Time last_move_cost{};
  Bytes chunk_size = kFirstChunkSize;

  // Samples.
  bool follows_a_move = false;
  Time sample_gap = kFirstSampleGap;
  Time next_sample{};

  // The workers' ticks since the touch at `idle_since`.
  int idle_ticks = 0;
  Time idle_since{};

  // Attempts to begin a round.
  Obstacle last_attempts_obstacle;
  Time next_attempt{};
  int vain_waits = 0;
  bool is_reviewed = true;

  Findings findings;
};

constinit std::atomic<bool> is_deciding{false};
constinit std::atomic<bool> is_exiting{false};
constinit State state;
constinit std::atomic<Time> waiting_until{};  // 0 unless a round waits for threads

struct Usage {
  long own_faults = 0;
  long all_faults = 0;
  Bytes resident = 0;
};

long page_faults_of(int who) {
  rusage usage{};
  call(SYS_getrusage, who, &usage);
  return usage.ru_minflt;
}

Time doubled(Time length, int times) { return length * (1 << std::min(times, kMostDoublings)); }

void note_fill(Bytes size, Bytes resident, Time moment) {
  state.filled += size;
  state.last_fill = moment;
  const Bytes least = std::max(kMiB, state.peak / kPartOfPeak);
  if (state.filled < least) return;
  if (state.peak > 0) state.is_first_data = false;
  if (resident >= state.peak + least) {
    state.has_new_data = true;
  } else if (state.filled >= resident / 2) {
    state.should_repeat = true;  // it has freed its old data, and filled as much again
  }
}

void look_for_fill(Time moment) {
  constexpr int kGapPerLookCost = 10;
  static constinit thread_local Usage before;
  if (moment < state.next_look) return;
  const long own_faults = page_faults_of(RUSAGE_THREAD);
  if (own_faults == before.own_faults) return;
  const Usage after{own_faults, page_faults_of(RUSAGE_SELF), resident_bytes(kPage)};
  const bool worked_alone =
      static_cast<double>(after.own_faults - before.own_faults) >=
      kSerialShareOfFaults * static_cast<double>(after.all_faults - before.all_faults);
  if (worked_alone && after.resident > before.resident)
    note_fill(after.resident - before.resident, after.resident, moment);
  before = after;
  // A program that starts thousands of threads must not pay for a look at each.
  state.next_look = moment + std::min<Time>(kGapPerLookCost * (now() - moment), 1ms);
}

double near_share_of(const Round& round) {
  return static_cast<double>(round.near) / static_cast<double>(round.seen);
}

// A move finds each chunk near by making it so. Its share therefore stands only until a sample has
// been taken, and never replaces that of a sample which showed moving to be of no use.
void add_to_findings(const Round& round, Findings& findings) {
  findings.armed = std::max(findings.armed, round.armed);
  if (round.plan.purpose == Purpose::sample) {
    if (round.touches < kLeastTouches || round.seen == 0) return;
    findings.near_share = near_share_of(round);
    findings.sampled_at = round.last_touch;
    findings.is_from_sample = true;
    findings.left_unplaced = 0;
    findings.moving_did_not_help = *findings.near_share < kLeastGoodShare &&
                                   (state.follows_a_move || findings.moving_did_not_help);
    return;
  }
  if (round.interruption) findings.obstacle = round.interruption;
  // A repeat that the program's end cuts short takes nothing from what the move before it found.
  const bool is_weaker_repeat = state.repeats > 0 && round.seen < findings.used_in_parallel;
  if (is_weaker_repeat) return;
  findings.left_unplaced = round.interruption ? round.left_closed : 0;
  findings.used_in_parallel = round.seen;
  if (round.seen == 0 || findings.moving_did_not_help) return;
  findings.near_share = near_share_of(round);
  findings.is_from_sample = false;
}

bool is_worth_repeating(const Round& round, Bytes unplaced) {
  return round.plan.purpose == Purpose::move &&
         unplaced >= std::max(kMiB, round.armed / kPartWorthRepeating);
}

void review_move(const Round& round, Time moment) {
  if (round.interruption && is_worth_repeating(round, round.left_closed))
    state.should_repeat = true;
  if (is_worth_repeating(round, round.touched_serially)) state.should_repeat = true;
  state.last_move_cost = Time(round.cost_ns);
  state.follows_a_move = round.seen >= round.armed / kPartWorthRepeating;
  state.sample_gap = kFirstSampleGap;
  state.next_sample = moment + state.sample_gap;
}

void review_sample(const Round& round, Time moment) {
  state.sample_gap = std::min(2 * state.sample_gap, kLongestSampleGap);
  state.next_sample =
      moment + std::clamp<Time>(kGapPerSampleCost * Time(round.cost_ns), state.sample_gap,
                                kLongestStretch * state.sample_gap);
  if (round.touches < kLeastTouches || round.seen == 0) return;
  state.is_misplaced = near_share_of(round) < kLeastGoodShare;
  if (state.is_misplaced && state.follows_a_move)
    state.chunk_size = std::max(kLeastChunkSize, state.chunk_size / 4);
  state.follows_a_move = false;
}

void review_round(Time moment) {
  const Round& round = current_round();
  if (state.is_reviewed) return;
  state.is_reviewed = true;
  add_to_findings(round, state.findings);
  if (round.plan.purpose == Purpose::move) {
    review_move(round, moment);
  } else {
    review_sample(round, moment);
  }
}

// On one node nothing can move, so there the program keeps all its huge pages.
RoundPlan plan_move() {
  const bool has_usual_chunks = state.chunk_size == kFirstChunkSize;
  return {.purpose = Purpose::move,
          .chunk_size = settings().has_several_homes ? state.chunk_size : kHugePage,
          .huge_pages_from = has_usual_chunks ? kHugePagesFrom : SIZE_MAX,
          // The leader filled this data before it was pinned, and so perhaps on another node.
          .moves_serial_touches = state.is_first_data && !state.is_misplaced};
}

// A program that needed no move keeps all its huge pages too.
RoundPlan plan_sample() {
  return {.purpose = Purpose::sample,
          .sample_unit = all_moved_bytes() >= kHugePage ? SampleUnit::page : SampleUnit::huge_page,
          .chunk_size = kHugePage,
          .huge_pages_from = kHugePage};
}

void stop_waiting_in_vain(Time moment) {
  const Time deadline = waiting_until;
  if (deadline == Time{} || moment < deadline) return;
  waiting_until = Time{};
  state.next_attempt = moment + doubled(kPatience, state.vain_waits) - kPatience;
  ++state.vain_waits;
}

bool try_to_begin(const RoundPlan& plan, Time moment) {
  constexpr int kGapPerAttemptCost = 10;
  if (moment < state.next_attempt) return false;
  if (current_round().is_open) end_round();
  review_round(moment);
  const Obstacle obstacle = begin_round(plan);
  state.last_attempts_obstacle = obstacle;
  if (obstacle) {
    state.next_attempt = moment + kGapPerAttemptCost * (now() - moment);
    if (waiting_until.load() == Time{}) waiting_until = moment + kPatience;
    return false;
  }
  if (plan.purpose == Purpose::move) state.findings.obstacle = {};
  waiting_until = Time{};
  state.vain_waits = 0;
  state.is_reviewed = false;
  return true;
}

void note_move_for_new_data() {
  state.repeats = 0;
  state.corrections = 0;
  state.next_correction = {};
  state.findings.near_share.reset();
  state.findings.moving_did_not_help = false;
}

void note_correction(Time moment) {
  ++state.corrections;
  if (state.corrections < kPromptCorrections) return;
  const Time gap = std::max<Time>(1s, kGapPerMoveCost * state.last_move_cost);
  state.next_correction = moment + doubled(gap, state.corrections - kPromptCorrections);
}

void try_to_move(Time moment) {
  const bool has_begun = try_to_begin(plan_move(), moment);
  if (!has_begun) return;
  if (state.has_new_data) {
    note_move_for_new_data();
  } else if (state.is_misplaced) {
    note_correction(moment);
  } else {
    ++state.repeats;
  }
  state.peak = std::max(state.peak, resident_bytes(kPage));
  state.filled = 0;
  state.is_delayed = false;
  state.has_new_data = false;
  state.is_misplaced = false;
  state.should_repeat = false;
}

bool is_move_waiting() {
  const Round& round = current_round();
  const bool was_used_serially = round.is_open && is_worth_repeating(round, round.touched_serially);
  const bool repeats = (state.should_repeat || was_used_serially) && state.repeats < kMostRepeats;
  return state.has_new_data || repeats;
}

bool has_serial_work_ended(Time moment) {
  const Round& round = current_round();
  Time last_serial_work = state.last_fill;
  if (round.touched_serially > 0)
    last_serial_work = std::max(last_serial_work, round.last_touch.load());
  return moment - last_serial_work > kSerialWorkLingers;
}

void count_idle_tick(const Round& round) {
  const Time last_touch = round.last_touch;
  if (last_touch != state.idle_since) state.idle_ticks = 0;
  state.idle_since = last_touch;
  if (state.idle_ticks < kLeastIdleTicks) ++state.idle_ticks;
}

bool has_gone_idle(const Round& round, Time moment) {
  if (state.idle_ticks < kLeastIdleTicks) return false;
  const bool is_unused_move =
      round.plan.purpose == Purpose::move && closed_bytes() > round.armed / 2;
  return moment - round.last_touch.load() >
         (is_unused_move ? kLongestUnusedMove : kLongestIdleRound);
}

void decide(Occasion occasion) {
  const Time moment = now();
  const bool is_leader = this_thread->is_leader;
  const bool is_busy_worker = occasion == Occasion::tick && !is_leader;
  const bool leader_wakes = occasion == Occasion::wakes_a_thread && is_leader;
  if (is_leader && occasion != Occasion::other_call) look_for_fill(moment);

  const Round& round = current_round();
  if (is_busy_worker) count_idle_tick(round);
  const bool is_idle = is_busy_worker && has_gone_idle(round, moment);
  if (round.is_open && (closed_bytes() == 0 || is_idle)) end_round();
  if (!round.is_open) review_round(moment);
  stop_waiting_in_vain(moment);
  if (moment < state.not_before) return;

  const bool work_begins = leader_wakes || (is_busy_worker && has_serial_work_ended(moment));
  const bool corrects = is_busy_worker && state.is_misplaced && moment >= state.next_correction;
  if (state.is_delayed || corrects || (work_begins && is_move_waiting())) {
    try_to_move(moment);
  } else if (is_busy_worker && !round.is_open && moment >= state.next_sample) {
    try_to_begin(plan_sample(), moment);
  }
}

}  // namespace

void start_following() {
  state.is_delayed = settings().arm_after > Time{};
  state.not_before = now() + settings().arm_after;
  state.has_new_data = true;
}

void stop_following() { is_exiting = true; }

void follow_program(Occasion occasion) {
  // Only --arm-after makes any call an occasion, and only a leader's wakes count.
  const bool matters = occasion == Occasion::tick || state.is_delayed ||
                       (occasion == Occasion::wakes_a_thread && this_thread->is_leader);
  if (!matters || is_exiting || final_obstacle()) return;
  if (occasion == Occasion::wakes_a_thread) {
    wait_until([] { return !is_deciding.exchange(true); });
  } else {
    const bool is_taken = is_deciding.exchange(true);
    if (is_taken) return;
  }
  decide(occasion);
  is_deciding = false;
}

void note_new_thread(pthread_t /*handle*/, const pthread_attr_t* /*attributes*/) {}

bool wants_all_threads() { return waiting_until.load() != Time{}; }

bool wants_caller() {
  const bool is_filling = state.filled > 0 && now() - state.last_fill < kSerialWorkLingers;
  return this_thread->is_leader && (is_move_waiting() || (is_filling && state.filled >= kMiB));
}

// Other threads may still be running, so this can be a little out of date.
Findings findings() {
  Findings result = state.findings;
  if (!state.is_reviewed) add_to_findings(current_round(), result);
  result.moved = all_moved_bytes();
  if (state.has_new_data) result.left_unplaced += state.filled;
  if (state.last_attempts_obstacle) result.obstacle = state.last_attempts_obstacle;
  if (const Obstacle reason = final_obstacle()) result.obstacle = reason;
  result.is_before_delay = state.is_delayed && !result.obstacle;
  return result;
}

}  // namespace numagauge::preload
