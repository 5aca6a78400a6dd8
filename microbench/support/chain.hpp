// A chain is one cycle through a buffer, in which each link holds the address of the next.
//
// Why this is sound: a load cannot start before the last has ended, so time over loads is latency,
// provided that neither a prefetcher nor a cache knows the next line. The shuffled chain takes four
// laps of the buffer, each on another line of every group of four, or adjacent-line prefetch would
// read 5 to 10% low. It is shuffled within windows of 64 base pages, so that prefetchers find no
// pattern and TLB misses are few. It is linked in the order of its first lap and evicted, so a walk
// from its start never meets what linking left in a cache.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/text.hpp"

namespace numagauge::microbench {

// The longest buffer that an ascending chain's 32-bit links can span.
inline constexpr Bytes kLongestAscent = 16 * kGiB;

// It only describes the cycle; the memory is the caller's. The same arguments give the same cycle.
class Chain {
 public:
  static constexpr Bytes kShuffled = 0;

  // With any other `stride`, a multiple of 4, the chain ascends by so many bytes. A stride beyond a
  // line takes several laps, each a line further on, so that the caches cannot hold what it visits.
  Chain(std::span<std::byte> memory, Bytes line, Bytes stride = kShuffled);

  // Linking is cut into pieces, which different threads may write at the same time.
  std::size_t pieces() const;
  void link_piece(std::size_t piece) const;

  std::uint64_t links() const;
  // Of a shuffled chain, whose laps each take one line in four.
  std::uint64_t loads_per_lap() const { return groups_; }
  // Where a walk from the start is after so many loads, computed without reading the memory.
  Bytes offset_after(std::uint64_t loads) const;
  // Follows the links, and returns the offset that so many loads from `offset` reach.
  Bytes walk(Bytes offset, std::uint64_t loads) const;

 private:
  // The groups of the window at this place of a lap, in the order of their visits.
  std::vector<std::uint64_t> groups_of(std::size_t place) const;
  Bytes line_offset(std::uint64_t group, std::uint64_t lap) const;
  void link_window(std::size_t place) const;
  void link_ascending(Bytes begin, Bytes end) const;
  // The distance between an ascending chain's links in memory.
  Bytes link_spacing() const { return stride_ % line_ == 0 ? line_ : stride_; }

  std::span<std::byte> memory_;
  Bytes line_;
  Bytes stride_;
  std::uint64_t groups_;
  std::uint64_t groups_per_window_;
  std::vector<std::uint64_t> window_order_;
};

// Moves each of these addresses so many links along its shuffled chain, all at the same time.
void walk_together(std::span<std::byte*> walkers, std::uint64_t loads);

}  // namespace numagauge::microbench
