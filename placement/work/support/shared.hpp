// The memory through which a Team's threads and a schedule's queues talk to each other.
//
// Everything of the kind is a Shared or a SharedLock, and each of their operations calls a hook. So
// a test can count the cache lines that would travel on a machine that nobody has at hand.
#pragma once

#include <atomic>

#include "base/waiting.hpp"

namespace numagauge {

enum class Access { read, write };
using AccessHook = void(const void* address, Access access);
// Only a test sets it, and only while no other thread runs.
inline AccessHook* shared_access_hook = nullptr;

inline void note_access(const void* address, Access access) {
  if (shared_access_hook != nullptr) [[unlikely]]
    shared_access_hook(address, access);
}

// A std::atomic on which every operation has to state its memory order.
template <typename T>
class Shared {
 public:
  T load(std::memory_order order) const {
    note_access(this, Access::read);
    return value_.load(order);
  }
  void store(T value, std::memory_order order) {
    note_access(this, Access::write);
    value_.store(value, order);
  }
  T fetch_add(T amount, std::memory_order order) {
    note_access(this, Access::write);
    return value_.fetch_add(amount, order);
  }
  T fetch_xor(T bits, std::memory_order order) {
    note_access(this, Access::write);
    return value_.fetch_xor(bits, order);
  }
  // On failure, `expected` becomes what was found.
  bool compare_exchange(T& expected, T desired, std::memory_order order) {
    note_access(this, Access::write);
    return value_.compare_exchange_strong(expected, desired, order);
  }

  // Returns with an acquiring load of another value. It may sleep until `wake_all`.
  void wait_for_other_than(T old) const {
    note_access(this, Access::read);
    wait_for_change(value_, old);
  }
  void wake_all() { value_.notify_all(); }

 private:
  std::atomic<T> value_{};
};

// A spin lock. An attempt on a held lock only reads it.
class SharedLock {
 public:
  bool is_held() const { return held_.load(std::memory_order_relaxed); }
  bool try_lock() {
    if (is_held()) return false;
    bool held = false;
    return held_.compare_exchange(held, true, std::memory_order_acquire);
  }
  void lock() {
    wait_until([this] { return try_lock(); });
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  Shared<bool> held_;
};

}  // namespace numagauge
