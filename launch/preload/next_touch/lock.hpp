// The one lock of next-touch. Faults and system calls are served under the shared lock; a round
// begins and ends under the exclusive one. A holder has all signals blocked, and touches no memory
// of the program's.
#pragma once

#include <atomic>

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

inline constinit std::atomic<int> shared_holders{0};
inline constinit std::atomic<bool> has_exclusive_holder{false};

class SharedLock {
 public:
  SharedLock() {
    while (true) {
      ++shared_holders;
      if (!has_exclusive_holder) return;
      --shared_holders;
      wait_until([] { return !has_exclusive_holder; });
    }
  }
  SharedLock(const SharedLock&) = delete;
  SharedLock& operator=(const SharedLock&) = delete;
  ~SharedLock() { --shared_holders; }
};

class ExclusiveLock {
 public:
  ExclusiveLock() {
    wait_until([] { return !has_exclusive_holder.exchange(true); });
    wait_until([] { return shared_holders == 0; });
  }
  ExclusiveLock(const ExclusiveLock&) = delete;
  ExclusiveLock& operator=(const ExclusiveLock&) = delete;
  ~ExclusiveLock() { has_exclusive_holder = false; }
};

}  // namespace numagauge::preload
