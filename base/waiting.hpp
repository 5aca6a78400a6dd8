// Waits spin briefly and then yield, so that more threads than CPUs still make progress.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

#include "base/clock.hpp"

namespace numagauge {

// Keeps what different threads write apart: the widest cache line, or prefetched pair, in use.
inline constexpr std::size_t kLineGap = 256;

inline void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

class Backoff {
 public:
  void wait() {
    if (spins_ < kSpins) {
      ++spins_;
      relax();
    } else {
      sched_yield();
    }
  }
  void reset() { spins_ = 0; }

 private:
  static constexpr int kSpins = 64;  // a few microseconds: about the cost of a context switch
  int spins_ = 0;
};

template <typename Condition>
void wait_until(const Condition& condition) {
  for (Backoff backoff; !condition();) backoff.wait();
}

// For waits that may be long: after a millisecond the thread sleeps until it is notified.
inline void wait_for_change(const std::atomic<std::uint32_t>& word, std::uint32_t old) {
  const Stopwatch waited;
  wait_until(
      [&] { return word.load(std::memory_order_acquire) != old || waited.seconds() > 1e-3; });
  word.wait(old, std::memory_order_acquire);
}

class SpinLock {
 public:
  bool try_lock() {
    return !held_.load(std::memory_order_relaxed) &&
           !held_.exchange(true, std::memory_order_acquire);
  }
  void lock() {
    wait_until([this] { return try_lock(); });
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

}  // namespace numagauge
