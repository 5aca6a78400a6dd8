// Copies from and to addresses that the program has passed to a system call, and that may be bad.
// The caller holds the rounds' lock.
#pragma once

#include <sys/uio.h>

#include "launch/preload/next_touch/chunks.hpp"

namespace numagauge::preload {

inline bool copy_safely(long copying_call, Address theirs, const void* ours, Bytes size) {
  open_span(Span::at(theirs, size));
  const iovec local{const_cast<void*>(ours), size};
  const iovec remote{reinterpret_cast<void*>(theirs), size};
  const long copied = call(copying_call, call(SYS_gettid), &local, 1, &remote, 1, 0);
  return copied == static_cast<long>(size);
}

// Both fail where the program's own call would get EFAULT.
template <typename Value>
std::optional<Value> peek(Address from) {
  Value value{};
  const bool is_copied = copy_safely(SYS_process_vm_readv, from, &value, sizeof(Value));
  if (!is_copied) return std::nullopt;
  return value;
}

template <typename Value>
bool poke(Address to, const Value& value) {
  return copy_safely(SYS_process_vm_writev, to, &value, sizeof(Value));
}

}  // namespace numagauge::preload
