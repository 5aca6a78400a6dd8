// Which thread is pinned to which CPU. The caller holds pinning.cpp's lock.
//
// One rule makes pinning safe without knowing which threads will be busy: a CPU seats at most one
// thread. A thread without a seat floats over all granted CPUs, so the kernel runs it on one that
// idles. The rest is preference: workers should get the seats, in order, and helpers should float.
#pragma once

#include <pthread.h>

#include <atomic>

#include "launch/preload/pinning/cpu_mask.hpp"

namespace numagauge::preload {

enum class PinnedBy { library, openmp, program };

struct Tenant {
  pthread_t handle{};
  std::atomic<long> id{0};  // the kernel's; 0 until the thread runs
  // The threads of a pool share their start routine. The main thread has none.
  const void* routine = nullptr;
  const Tenant* creator = nullptr;
  Time created{};
  Time start_up_cost{};  // the CPU time that it had used when its routine began
  std::atomic<int> seat{kNoCpu};
  std::atomic<PinnedBy> pinned_by{PinnedBy::library};
};

// Takes the caller's present mask for the grant, and empties all seats.
void reset_seats();
const CpuMask& granted_cpus();

// Each of these sets the thread's mask, and that of any thread which it displaces.
void seat_anywhere(Tenant& thread);
void seat_for_openmp(Tenant& thread, int cpu);
void let_float(Tenant& thread);

// The program has set the thread's mask itself. None of our threads stays pinned to the same CPU.
void note_own_choice(Tenant& thread, const CpuMask& mask);
// Frees its seat, and leaves its mask alone.
void vacate_seat(Tenant& thread);

}  // namespace numagauge::preload
