// Why memory is not armed, or no longer.
#pragma once

#include "launch/preload/next_touch/system_calls.hpp"

namespace numagauge::preload {

struct Obstacle {
  const char* clause = nullptr;  // it follows "since"; null if there is no obstacle
  long call = Call::kNone;       // a system call, whose name completes the clause

  explicit operator bool() const { return clause != nullptr; }
};

}  // namespace numagauge::preload
