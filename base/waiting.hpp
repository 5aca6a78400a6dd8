// Waiting for another thread.
//
// A thread that has its CPU to itself only spins, so that a measured wait holds no system call. One
// that may share its CPU spins for a moment and then yields, since the thread that it waits for may
// need that very CPU.
#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>

#include "base/clock.hpp"

namespace numagauge {

// Keeps what different threads write apart: the widest cache line, or prefetched pair, in use.
inline constexpr std::size_t kLineGap = 256;

// Tells the core that this is a spin loop.
inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Says, while it lives, that one of this process's threads is pinned to the CPU.
class CpuClaim {
 public:
  static constexpr int kUnpinned = -1;

  explicit CpuClaim(int cpu) : cpu_(cpu) { ++claims_on(cpu_); }
  CpuClaim(const CpuClaim&) = delete;
  CpuClaim& operator=(const CpuClaim&) = delete;
  ~CpuClaim() { --claims_on(cpu_); }

  // A thread calls this once it is pinned to a claimed CPU, and with kUnpinned when that ends.
  static void set_thread_cpu(int cpu) { thread_cpu_ = cpu; }
  // Whether the calling thread is pinned, and no other has a claim on its CPU. Safe in a signal
  // handler.
  static bool thread_is_alone() {
    return thread_cpu_ != kUnpinned && claims_on(thread_cpu_).load(std::memory_order_relaxed) == 1;
  }

 private:
  // Linux's own limit. Beyond it two CPUs would share a count, and their threads would yield.
  static constexpr std::size_t kMostCpus = 8192;

  static std::atomic<int>& claims_on(int cpu) { return claims_[cpu % kMostCpus]; }

  alignas(kLineGap) static inline std::array<std::atomic<int>, kMostCpus> claims_{};
  // Any other model may call malloc on first use, which a signal handler must not.
  [[gnu::tls_model("initial-exec")]] static inline thread_local int thread_cpu_ = kUnpinned;
  int cpu_;
};

// The pauses of one wait.
class Backoff {
 public:
  void wait() {
    if (CpuClaim::thread_is_alone()) {
      relax();
      return;
    }
    const Clock::time_point now = Clock::now();
    spin_until_ = std::min(spin_until_, now + kSpinWhenShared);
    if (now < spin_until_) {
      relax();
    } else {
      sched_yield();
    }
  }
  void reset() { spin_until_ = Clock::time_point::max(); }

 private:
  using Clock = std::chrono::steady_clock;
  // About the cost of a context switch, so that yielding at most doubles a wait.
  static constexpr std::chrono::microseconds kSpinWhenShared{2};

  Clock::time_point spin_until_ = Clock::time_point::max();
};

template <typename Condition>
void wait_until(const Condition& condition) {
  Backoff backoff;
  while (!condition()) backoff.wait();
}

// For waits that may be long: after a millisecond the thread sleeps until it is notified.
inline void wait_for_change(const std::atomic<std::uint32_t>& word, std::uint32_t old) {
  constexpr double kSecondsBeforeSleep = 1e-3;
  // Reading the clock takes longer than a poll, and would delay the thread's response.
  constexpr int kPollsPerClockReading = 16;

  const Stopwatch waited;
  Backoff backoff;
  while (waited.seconds() < kSecondsBeforeSleep) {
    for (int poll = 0; poll < kPollsPerClockReading; ++poll) {
      if (word.load(std::memory_order_acquire) != old) return;
      backoff.wait();
    }
  }
  word.wait(old, std::memory_order_acquire);
}

class SpinLock {
 public:
  // It looks first, so that waiting threads share the cache line instead of taking it in turn.
  bool try_lock() {
    if (held_.load(std::memory_order_relaxed)) return false;
    return !held_.exchange(true, std::memory_order_acquire);
  }
  void lock() {
    wait_until([this] { return try_lock(); });
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace numagauge
