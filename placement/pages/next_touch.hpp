// Next-touch in user space, since Linux has none: the range is made inaccessible, and the fault of
// each chunk's next user opens the chunk and moves it to that thread's node.
//
// A system call on armed memory fails with EFAULT instead of faulting, so arm only memory that
// ordinary loads and stores reach first. Faults elsewhere go on to the previous SIGSEGV handler.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "placement/pages/kernel.hpp"

namespace numagauge {

// Keeps a range armed while it lives. The memory stays the caller's, and must outlive it.
class NextTouch {
 public:
  // `range` is whole pages, and so is each chunk. Both throw Error if the range cannot be
  // protected, or if 1,024 ranges are armed already.
  NextTouch(std::span<std::byte> range, Bytes chunk);
  // The chunks' offsets ascend from 0.
  NextTouch(std::span<std::byte> range, std::vector<Bytes> chunk_starts);
  NextTouch(NextTouch&&) noexcept;
  NextTouch& operator=(NextTouch&&) = delete;
  // Opens the chunks that nobody touched, where they are. No thread may be using the range.
  ~NextTouch();

  Bytes touched_bytes() const;

  // For a program's own memory, which has no object to say when it ends. The range is marked (see
  // range_policy.hpp), and only memory that still has the mark is ever opened. So the program may
  // unmap it while it is armed. Other threads may use it during both calls.
  static void arm_borrowed(std::span<std::byte> range, std::vector<Bytes> chunk_starts);
  // Opens all of each borrowed range that overlaps this one.
  static void disarm_borrowed(std::span<std::byte> range);

  // Small enough to follow the borders of `parts` parts, large enough to keep faults cheap.
  static Bytes chunk_for(Bytes size, std::size_t parts, PageKind pages);
  // Where the calling thread's touches send chunks; by default, to the node of its CPU.
  static void set_thread_node(int node);
  // Changes that default for all threads on a node, which may have no memory that they can use.
  static void set_serving_node(int node_of_cpus, int node);

  struct Range;

 private:
  std::unique_ptr<Range> range_;
};

}  // namespace numagauge
