// Carries an exception from a Team's threads to the thread that waits for them.
#pragma once

#include <atomic>
#include <exception>
#include <utility>

namespace numagauge {

class FirstError {
 public:
  // Runs the action, and keeps what it throws unless another thread was first.
  template <typename Action>
  void guard(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      const bool is_first = !happened_.exchange(true, std::memory_order_relaxed);
      if (is_first) error_ = std::current_exception();
    }
  }

  bool happened() const { return happened_.load(std::memory_order_relaxed); }

  // Throws the exception, if there was one, and forgets it. The threads must have been joined,
  // which is also what makes the exception visible here.
  void rethrow() {
    if (!happened()) return;
    happened_.store(false, std::memory_order_relaxed);
    std::rethrow_exception(std::exchange(error_, nullptr));
  }

 private:
  std::atomic<bool> happened_{false};
  std::exception_ptr error_;
};

}  // namespace numagauge
