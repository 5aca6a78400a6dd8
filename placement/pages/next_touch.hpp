// Next-touch in user space, since Linux has none: the range is made inaccessible, and the fault of
// each chunk's next user opens the chunk and moves it to that thread's node.
//
// A system call on armed memory fails with EFAULT instead of faulting, so arm only memory that
// ordinary loads and stores reach first. Faults elsewhere go on to the previous SIGSEGV handler.
#pragma once

#include <memory>
#include <span>

#include "placement/pages/kernel.hpp"

namespace numagauge {

// Keeps a range armed while it lives. The memory stays the caller's, and must outlive it.
class NextTouch {
 public:
  // `range` is whole pages, and `chunk` a multiple of their size. Throws Error if the range
  // cannot be protected, or if 64 ranges are armed already.
  NextTouch(std::span<std::byte> range, Bytes chunk);
  NextTouch(NextTouch&&) noexcept;
  NextTouch& operator=(NextTouch&&) = delete;
  // Opens the chunks that nobody touched, where they are. No thread may be using the range.
  ~NextTouch();

  Bytes touched_bytes() const;

  // Small enough to follow the borders of `parts` parts, large enough to keep faults cheap.
  static Bytes chunk_for(Bytes size, std::size_t parts, PageKind pages);
  // Where the calling thread's touches send chunks; by default, to the node of its CPU.
  static void set_thread_node(int node);

  struct Range;

 private:
  std::unique_ptr<Range> range_;
};

}  // namespace numagauge
