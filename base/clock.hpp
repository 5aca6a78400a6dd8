#pragma once

#include <chrono>

namespace numagauge {

// Starts when it is made. Setting the system's clock does not affect it.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace numagauge
