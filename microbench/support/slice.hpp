#pragma once

#include "base/waiting.hpp"
#include "harness/run/probe_buffer.hpp"
#include "microbench/support/streams.hpp"

namespace numagauge::microbench {

// A thread's share of a buffer's arrays, which it goes round and round. It starts at the buffer's
// position. The buffer must outlive it.
class alignas(kLineGap) Slice {
 public:
  // An empty one, for a thread that makes no traffic.
  Slice() = default;
  // The index-th of `count` shares.
  Slice(ProbeBuffer& buffer, Operation operation, std::size_t index, std::size_t count);

  explicit operator bool() const { return buffer_ != nullptr; }
  ProbeBuffer* buffer() const { return buffer_; }
  const Run& whole() const { return whole_; }
  // The next run, of at most this length. `next` also moves past it.
  Run peek(Bytes length) const;
  Run next(Bytes length);
  // Counts so many bytes as covered, for a thread that takes its lines in another order.
  void count_as_covered(Bytes length) { covered_ += length; }
  // Bytes of each array, since the start.
  Bytes covered() const { return covered_; }

  // Drops from the caches the last `most` bytes that it read of each array.
  void evict_covered(Bytes most) const;
  // Starts anew at the buffer's position.
  void restart();

 private:
  ProbeBuffer* buffer_ = nullptr;
  Operation operation_ = Operation::read;
  Run whole_;
  Bytes offset_ = 0;
  Bytes covered_ = 0;
};

}  // namespace numagauge::microbench
