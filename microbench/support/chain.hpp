// The chase: each load yields the next address, so loads cannot overlap and their time is latency.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "harness/run/probe_buffer.hpp"

namespace numagauge::microbench {

// A cycle through memory that holds it. It starts at offset 0.
struct Chain {
  // Four laps of the buffer, each on another line of every group of four, or adjacent-line prefetch
  // would read 5 to 10% low. Shuffled within windows of 64 base pages, so that prefetchers find no
  // pattern and TLB misses are few.
  static constexpr Bytes kShuffled = 0;

  std::span<std::byte> memory;
  Bytes line = 64;
  // Otherwise it ascends by this many bytes, a multiple of 4. A stride beyond a line takes several
  // laps, each a line further on, so that the caches cannot hold what it visits.
  Bytes stride = kShuffled;

  void link(std::uint64_t seed) const;
  std::uint64_t links() const;
  // Returns the offset that so many loads from `offset` reach.
  std::uint64_t walk(std::uint64_t offset, std::uint64_t loads) const;
};

struct Latency {
  double mean_ns = 0;
  double p99_ns = 0;  // of batches of about ten microseconds
};

// A chain in an arena of the batch; each sample goes on where the last one stopped.
class Chase {
 public:
  Chase(Trial& trial, const Machine& machine, const BufferSpec& site,
        Bytes stride = Chain::kShuffled);

  const ProbeBuffer& arena() const { return *arena_; }
  void walk(std::uint64_t loads) { arena_->position = chain_.walk(arena_->position, loads); }
  // Brings the caches of the calling core into the state that a long chase would leave.
  void warm(Bytes cache_reach);
  Latency sample(double seconds);
  // Takes turns with another chase, `own` loads of each hundred, as one dependent chain.
  double sample_mixed_ns(Chase& other, int own, double seconds);

 private:
  std::shared_ptr<ProbeBuffer> arena_;
  Chain chain_;
};

// The longest buffer that an ascending chain's 32-bit links can span.
inline constexpr Bytes kLongestAscent = 16 * kGiB;

// Runs `work` as the timed part on one pinned core, between two checks of the chase's pages.
void chase_on(Trial& trial, const Mapping& mapping, const Seating& core, Chase& chase,
              const std::function<void()>& work);

}  // namespace numagauge::microbench
