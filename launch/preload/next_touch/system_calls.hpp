// What each system call does with the caller's memory.
#pragma once

#include "launch/preload/support/kernel.hpp"

namespace numagauge::preload {

struct Call {
  static constexpr long kNone = -1;     // the thread is in no call
  static constexpr long kUnclear = -2;  // it may be in any

  long number = kNone;
  std::array<Address, 6> arguments{};
};

enum class CallKind {
  known,    // it uses no memory but its buffers
  remaps,   // the same, but it changes mappings, and does not use the data in them
  unknown,  // it may use any memory, until it returns
  lasting,  // it changes the rules for good, or leaves the kernel holding pointers
};

CallKind kind_of(const Call& call);
// For the first two kinds. A span may be larger than the buffer. The caller holds the rounds' lock.
void for_each_buffer(const Call& call, void (*visit)(Span));
// Whether the call waits under a signal mask of its own.
bool has_own_signal_mask(const Call& call);
// Null for a number that was unknown when the library was built.
const char* name_of_call(long number);

}  // namespace numagauge::preload
