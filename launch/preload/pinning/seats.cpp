#include "launch/preload/pinning/seats.hpp"

#include <cstring>
#include <span>

#include "launch/preload/support/interpose.hpp"
#include "launch/preload/support/message.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

constinit CpuMask granted;
constinit std::array<Tenant*, kMostCpus> occupants{};  // by CPU
// The granted CPUs, in the order in which they are taken.
constinit std::array<int, kMostCpus> seat_order{};
constinit std::size_t seat_count = 0;

std::span<const int> all_seats() { return {seat_order.data(), seat_count}; }

void set_mask(const Tenant& thread, const CpuMask& mask) {
  static constinit bool has_complained = false;
  const int error =
      NUMAGAUGE_NEXT(pthread_setaffinity_np)(thread.handle, CpuMask::kSize, mask.data());
  if (error == 0 || has_complained) return;
  has_complained = true;
  Message message;
  message.add(
      "not all threads of %.100s are pinned, since the kernel refuses to set their affinity",
      program_invocation_short_name);
  message.add(" (%s)", std::strerror(error));
  message.print();
}

void take_seat(Tenant& thread, int cpu) {
  vacate_seat(thread);
  occupants[cpu] = &thread;
  thread.seat = cpu;
  set_mask(thread, CpuMask::only(cpu));
}

int seats_of_pool(const void* routine) {
  int count = 0;
  for (const int cpu : all_seats()) {
    if (occupants[cpu] != nullptr && occupants[cpu]->routine == routine) ++count;
  }
  return count;
}

// A thread that has only just started counts as idle too, since moving it loses nothing.
bool has_been_idle(const Tenant& thread) {
  constexpr Time kStartUp = 2ms;
  constexpr int kIdleShare = 10;  // it has run for less than a tenth of its life
  if (thread.id == 0) return true;
  const Time used = cpu_time_of(thread.id) - thread.start_up_cost;
  return used < kStartUp + (now() - thread.created) / kIdleShare;
}

bool may_yield_to(const Tenant& occupant, const Tenant& newcomer) {
  const bool is_main_thread = occupant.routine == nullptr;
  if (is_main_thread || occupant.pinned_by != PinnedBy::library) return false;
  return occupant.routine != newcomer.routine && has_been_idle(occupant);
}

// A helper is a thread of its own kind that has done next to nothing.
bool is_helper(const Tenant& occupant, const Tenant& newcomer) {
  return occupant.routine != newcomer.routine && seats_of_pool(occupant.routine) == 1 &&
         may_yield_to(occupant, newcomer);
}

// The first seat that is free or a helper's, so that neighbours in a pool are neighbours in it.
int first_open_seat(const Tenant& newcomer) {
  for (const int cpu : all_seats()) {
    if (occupants[cpu] == nullptr || is_helper(*occupants[cpu], newcomer)) return cpu;
  }
  return kNoCpu;
}

// A creator that starts a worker for every CPU is going to wait for them.
int seat_of_waiting_creator(const Tenant& newcomer) {
  const Tenant* creator = newcomer.creator;
  if (creator == nullptr || creator->pinned_by != PinnedBy::library) return kNoCpu;
  if (creator->routine == newcomer.routine) return kNoCpu;
  const bool pool_has_all_others = seats_of_pool(newcomer.routine) + 1 == std::ssize(all_seats());
  return pool_has_all_others ? creator->seat.load() : kNoCpu;
}

int seat_of_idle_pool(const Tenant& newcomer) {
  for (const int cpu : all_seats()) {
    if (may_yield_to(*occupants[cpu], newcomer)) return cpu;
  }
  return kNoCpu;
}

// It may yet turn out to be a worker, so it gets the free seat that the pool will need last.
void move_aside(Tenant& thread) {
  int last_free = kNoCpu;
  for (const int cpu : all_seats()) {
    if (occupants[cpu] == nullptr) last_free = cpu;
  }
  if (last_free != kNoCpu) {
    take_seat(thread, last_free);
    return;
  }
  let_float(thread);
}

}  // namespace

void reset_seats() {
  NUMAGAUGE_NEXT(sched_getaffinity)(0, CpuMask::kSize, granted.data());
  seat_count = 0;
  for (const int cpu : std::span(settings().cpus.data(), settings().cpu_count)) {
    if (granted.has(cpu)) seat_order[seat_count++] = cpu;
  }
  occupants.fill(nullptr);
}

const CpuMask& granted_cpus() { return granted; }

void seat_anywhere(Tenant& thread) {
  vacate_seat(thread);
  thread.pinned_by = PinnedBy::library;
  int cpu = first_open_seat(thread);
  if (cpu == kNoCpu) cpu = seat_of_idle_pool(thread);
  if (cpu == kNoCpu) cpu = seat_of_waiting_creator(thread);
  if (cpu == kNoCpu) {
    let_float(thread);
    return;
  }
  if (occupants[cpu] != nullptr) move_aside(*occupants[cpu]);
  take_seat(thread, cpu);
}

void seat_for_openmp(Tenant& thread, int cpu) {
  Tenant* occupant = occupants[cpu];
  if (occupant != nullptr && occupant != &thread) {
    // A team that has shrunk and grown again replaces its own threads, which are on their way out.
    const bool is_team_mate = occupant->pinned_by == PinnedBy::openmp &&
                              occupant->creator == thread.creator &&
                              occupant->routine == thread.routine;
    // The runtime gives the teams of different threads the same places, and only the first has
    // them.
    if (occupant->pinned_by != PinnedBy::library && !is_team_mate) {
      let_float(thread);
      return;
    }
    let_float(*occupant);
  }
  thread.pinned_by = PinnedBy::openmp;
  take_seat(thread, cpu);
}

void let_float(Tenant& thread) {
  vacate_seat(thread);
  thread.pinned_by = PinnedBy::library;
  set_mask(thread, granted);
}

void note_own_choice(Tenant& thread, const CpuMask& mask) {
  vacate_seat(thread);
  thread.pinned_by = PinnedBy::program;
  const int cpu = mask.sole_cpu();
  if (cpu == kNoCpu) return;
  if (occupants[cpu] != nullptr) {
    if (occupants[cpu]->pinned_by == PinnedBy::program) return;
    let_float(*occupants[cpu]);
  }
  occupants[cpu] = &thread;
  thread.seat = cpu;
}

void vacate_seat(Tenant& thread) {
  if (thread.seat != kNoCpu) occupants[thread.seat] = nullptr;
  thread.seat = kNoCpu;
}

}  // namespace numagauge::preload
