#include "launch/preload/next_touch/rounds.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "launch/preload/next_touch/lock.hpp"
#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/program_memory.hpp"
#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/next_touch/survey.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {
namespace {

// A closed chunk costs up to two mappings, so our chunks take at most two thirds of those that the
// process has to spare. The program's own calls may take a further eighth before the round ends.
constexpr std::size_t kSpareMappingsPerChunk = 3;
constexpr std::size_t kSpareMappingsPerRemap = 16;
// More chunks than this would make a round slow without placing the data any better.
constexpr std::size_t kMostChunks = 24000;

// About what an intercepted call costs.
constexpr Time kCostOfCall = 4us;
// Chunks that nobody wants would keep every call slow. So a round ends when the calls since its
// last touch have cost about as much as moving the rest would.
constexpr long kLeastIdleCalls = 1000;
constexpr long kIdleCallsPerMiB = 50;

// A sample judges at most this much, from the touched page on; the rest may be a neighbour's.
constexpr Bytes kJudgedSize = 256 * kKiB;
// A call's buffer of this size is data that the thread works on. A smaller one is only opened.
constexpr Bytes kLeastDataBuffer = 64 * kKiB;

// The start of struct clone_args, which older headers lack.
struct Clone3Arguments {
  std::array<Address, 5> flags_and_ids{};
  Address stack = 0;
  Bytes stack_size = 0;
  Address control_block = 0;
};

constinit Round round;
constinit std::atomic<Bytes> moved_bytes{0};
constinit std::atomic<bool> has_given_up{false};
constinit Obstacle reason_to_give_up;

constinit unsigned round_number = 0;
constinit std::atomic<long> idle_calls{0};
constinit std::atomic<long> remaps_left{0};
constinit std::atomic<const Thread*> last_toucher{nullptr};
constinit std::atomic<int> threads_touching{0};
constinit std::atomic<int> most_touches_of_a_worker{0};

void close_round(Obstacle interruption) {
  if (!round.is_open) return;
  round.interruption = interruption;
  round.left_closed = closed_bytes();
  open_span({0, UINTPTR_MAX});
  round.is_open = false;
}

void reset_round(const RoundPlan& plan) {
  ++round_number;
  round.plan = plan;
  round.interruption = {};
  round.left_closed = 0;
  round.touches = 0;
  round.seen = 0;
  round.near = 0;
  round.touched_serially = 0;
  idle_calls = 0;
  last_toucher = nullptr;
  most_touches_of_a_worker = 0;
}

ChunkPlan fit_chunks(const RoundPlan& plan, std::size_t spare_mappings) {
  ChunkPlan chunks{plan.chunk_size, plan.huge_pages_from,
                   std::min(kMostChunks, spare_mappings / kSpareMappingsPerChunk)};
  // Chunks at the edges of arrays are only partly in use, so a fifth is kept in hand.
  const std::size_t full_chunks = chunks.most_chunks * 4 / 5;
  const Bytes resident = resident_bytes(kPage);
  while (resident / chunks.chunk_size > full_chunks) chunks.chunk_size *= 2;
  return chunks;
}

// The number of chunks that the caller has touched in this round, with the present one.
int count_own_touch() {
  static constinit thread_local unsigned counted_round = 0;
  static constinit thread_local int touches = 0;
  if (counted_round != round_number) touches = 0;
  counted_round = round_number;
  return ++touches;
}

// A worker's touch is always parallel work. A leader's is if another thread is at it too, or if the
// leader is only catching up: in a parallel loop, its part is as large as a worker's.
bool is_parallel_touch() {
  const Thread* previous = last_toucher.exchange(this_thread);
  const int own_touches = count_own_touch();
  if (this_thread == nullptr || !this_thread->is_leader) {
    if (own_touches > most_touches_of_a_worker) most_touches_of_a_worker = own_touches;
    return true;
  }
  const bool follows_another = previous != nullptr && previous != this_thread;
  return follows_another || threads_touching > 1 || own_touches <= most_touches_of_a_worker;
}

void count_parallel_touch(const Whereabouts& pages) {
  round.touched_serially = 0;
  ++round.touches;
  round.seen += pages.resident;
  round.near += pages.near;
}

void touch(Address address) {
  const Time start = now();
  const std::optional<Span> chunk = open_chunk_at(address);
  if (!chunk) return;
  ++threads_touching;
  const bool is_parallel = is_parallel_touch();
  Whereabouts pages;
  if (round.plan.purpose == Purpose::sample) {
    const Address page = address / kPage * kPage;
    pages = find_pages({page, std::min(chunk->end, page + kJudgedSize)});
  } else if (is_parallel || round.plan.moves_serial_touches) {
    pages = move_to_caller(*chunk);
    moved_bytes += pages.moved;
  }
  if (is_parallel) {
    count_parallel_touch(pages);
  } else {
    round.touched_serially += chunk->size();
  }
  --threads_touching;
  idle_calls = 0;
  const Time end = now();
  round.last_touch = end;
  round.cost_ns += (end - start).count();
}

void touch_buffer(Span buffer) {
  if (!buffer.is_empty() && buffer.size() >= kLeastDataBuffer) {
    Span rest = buffer;
    while (const std::optional<Address> closed = first_closed_in(rest)) {
      if (round.plan.observer != nullptr) {
        round.plan.observer->serve_call(*closed);
      } else {
        touch(*closed);
      }
      rest.begin = *closed;
    }
  }
  open_span(buffer);
}

bool has_outstayed_its_use() {
  const long limit = kLeastIdleCalls + kIdleCallsPerMiB * static_cast<long>(closed_bytes() / kMiB);
  return idle_calls > limit;
}

// A thread that yields has nothing better to do, so the call's cost is no loss.
void count_call(const Call& made, CallKind kind) {
  if (made.number == SYS_sched_yield) return;
  ++idle_calls;
  round.cost_ns += kCostOfCall.count();
  if (kind == CallKind::remaps) --remaps_left;
}

// The call's argument may be long gone by the time that a round begins.
void note_requested_stack(const Call& made) {
  const std::optional<stack_t> stack = peek<stack_t>(made.arguments[0]);
  if (!stack) return;
  this_thread->requested_signal_stack = Span::at(address_of(stack->ss_sp), stack->ss_size);
}

void use_allowance(bool may_rest) {
  if (this_thread->calls_until_rest > 0) --this_thread->calls_until_rest;
  if (this_thread->calls_until_rest == 0 && may_rest) this_thread->is_enlisted = 0;
}

}  // namespace

const Round& current_round() { return round; }

Bytes all_moved_bytes() { return moved_bytes; }

Obstacle begin_round(const RoundPlan& plan) {
  const ExclusiveLock lock;
  if (has_given_up) return reason_to_give_up;
  const Time start = now();
  close_round({});
  this_thread->call = {};
  const Survey survey = survey_process(plan.observer);
  if (survey.obstacle) return survey.obstacle;

  reset_round(plan);
  remaps_left = static_cast<long>(survey.spare_mappings / kSpareMappingsPerRemap);
  if (plan.purpose == Purpose::sample) reduce_to_sample(plan.sample_unit);
  round.armed = close_chunks(fit_chunks(plan, survey.spare_mappings));
  round.is_open = round.armed > 0;
  const Time end = now();
  round.last_touch = end;
  round.cost_ns = (end - start).count();
  return {};
}

void end_round(Obstacle interruption) {
  if (!round.is_open) return;
  const ExclusiveLock lock;
  close_round(interruption);
}

void end_round_and_rest(Obstacle interruption) {
  const ExclusiveLock lock;
  close_round(interruption);
  if (this_thread != nullptr) this_thread->is_enlisted = 0;
}

void give_up(Obstacle reason) {
  if (has_given_up) return;
  const ExclusiveLock lock;
  if (has_given_up) return;
  close_round(reason);
  reason_to_give_up = reason;
  has_given_up = true;
  for (Thread& thread : thread_slots()) unwatch(thread);
  remove_relays();
}

Obstacle final_obstacle() { return has_given_up ? reason_to_give_up : Obstacle{}; }

// Another thread may have opened the chunk, or ended the round, since the fault. But a chunk closes
// only once a round, so a fault that comes twice in the same round is the program's own.
bool serve_fault(Address address) {
  struct Fault {
    Address address = 0;
    unsigned round_number = 0;
  };
  static constinit thread_local Fault last_fault;
  const SharedLock lock;
  const Observer* observer = round.is_open ? round.plan.observer : nullptr;
  if (observer != nullptr && observer->serve_fault(address)) {
    idle_calls = 0;
    return true;
  }
  if (last_fault.address == address && last_fault.round_number == round_number) {
    last_fault = {};
    return false;
  }
  last_fault = {address, round_number};
  if (observer == nullptr) touch(address);
  return true;
}

// Once an unknown call is on record, no round can begin until the thread has come back from it.
void admit_call(const Call& made, bool may_rest) {
  const CallKind kind = kind_of(made);
  if (kind == CallKind::lasting) {
    give_up({"it called", made.number});
    return;
  }
  {
    const SharedLock lock;
    this_thread->call = made;
    if (made.number == SYS_sigaltstack) note_requested_stack(made);
    if (!round.is_open) {
      use_allowance(may_rest);
      return;
    }
    count_call(made, kind);
    if (kind == CallKind::known) for_each_buffer(made, touch_buffer);
    if (kind == CallKind::remaps) for_each_buffer(made, open_span);
  }
  if (closed_bytes() == 0) {
    end_round();
  } else if (kind == CallKind::unknown) {
    end_round({"it called", made.number});
  } else if (remaps_left <= 0) {
    end_round({"it came too close to vm.max_map_count"});
  } else if (has_outstayed_its_use()) {
    end_round({"it made many system calls before it used the rest"});
  }
}

void announce_new_thread(const Call& made) {
  const SharedLock lock;
  this_thread->is_leader = true;
  if (made.number == SYS_clone) {
    this_thread->childs_control_block = made.arguments[4];
    return;
  }
  const auto details = peek<Clone3Arguments>(made.arguments[0]).value_or(Clone3Arguments{});
  this_thread->childs_control_block = details.control_block;
}

// The stack may be one that an ended thread left, or a part of the heap.
void admit_new_thread(const Call& made) {
  const SharedLock lock;
  this_thread->call = made;
  const Address control_block = std::exchange(this_thread->childs_control_block, 0);
  // The older call is told only where the stack ends. If the stack is larger than usual, its depths
  // open as they are touched, like any other memory.
  constexpr Bytes kUsualStackSize = 8 * kMiB;
  Address bottom = made.arguments[1] - std::min(made.arguments[1], kUsualStackSize);
  if (made.number != SYS_clone) {
    open_span(Span::at(made.arguments[0], made.arguments[1]));
    bottom = peek<Clone3Arguments>(made.arguments[0]).value_or(Clone3Arguments{}).stack;
  }
  open_span({bottom, control_block + kControlBlockSize});
}

// The kernel is going to read the frame, with the signal mask that the thread returns to.
void admit_signal_return(Address context) {
  // The largest frame, with the registers of AMX, takes 12 KiB.
  constexpr Bytes kLargestFrame = 16 * kKiB;
  const SharedLock lock;
  // On record, the frame looks like the buffer of a read.
  this_thread->call = {SYS_read, {0, context, kLargestFrame}};
  open_span(Span::at(context, kLargestFrame));
  const Address saved_mask = context + offsetof(ucontext_t, uc_sigmask);
  const SignalMask mask = peek<SignalMask>(saved_mask).value_or(0);
  if ((mask & kOurSignals) == 0) return;
  seemingly_blocked |= mask & kOurSignals;
  poke(saved_mask, mask & ~kOurSignals);
}

}  // namespace numagauge::preload
