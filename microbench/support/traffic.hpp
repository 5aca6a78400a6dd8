// Traffic generators: each thread streams round and round its own slice of an arena.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "harness/run/probe_buffer.hpp"
#include "microbench/support/streams.hpp"
#include "microbench/support/window.hpp"
#include "placement/pages/memory_budget.hpp"

namespace numagauge::microbench {

struct TrafficSpec {
  Operation operation = Operation::read;
  std::vector<NodeWeights> nodes;  // for each thread; none for one that makes no traffic
  Bytes size = 0;                  // of all arrays of all threads
  PageKind pages = PageKind::base;
  bool bypass_caches = true;

  Demand demand() const;
  // Threads that use the same nodes share an arena.
  std::map<NodeWeights, Bytes> arena_sizes() const;
};

// A thread's share of an arena.
class alignas(kLineGap) Slice {
 public:
  Slice() = default;
  // The index-th of `count` shares.
  Slice(ProbeBuffer& arena, Operation operation, std::size_t index, std::size_t count);

  explicit operator bool() const { return whole_.bytes > 0; }
  const Run& whole() const { return whole_; }
  // The next run, of at most this length.
  Run peek(Bytes length) const;
  Run next(Bytes length);
  Bytes covered() const { return covered_; }

 private:
  Run whole_;
  Bytes offset_ = 0;
  Bytes covered_ = 0;
};

class Traffic {
 public:
  // Takes the census.
  Traffic(Trial& trial, const Machine& machine, TrafficSpec spec);

  // In steps of this many bytes of each array; a pace needs short ones.
  std::vector<Load> streams(Bytes step = 2 * kMiB, const Pace& pace = {});
  // Reads of one line each, at random.
  std::vector<Load> scattered_reads(const Pace& pace = {});
  // For transfers of one's own, from a `read` arena.
  Slice slice(std::size_t thread, std::size_t index, std::size_t count) const {
    return {*arenas_.at(spec_.nodes[thread]), spec_.operation, index, count};
  }
  Slice& own_slice(std::size_t thread) { return slices_[thread]; }

  // Takes the census again and verifies the data. Returns the node of each thread's pages.
  std::vector<int> finish();

 private:
  TrafficSpec spec_;
  std::uint64_t stamp_;
  std::map<NodeWeights, std::shared_ptr<ProbeBuffer>> arenas_;
  std::vector<Slice> slices_;
  std::vector<Run> spoiled_;
};

// Each seat's thread on one node, chosen by its cluster.
std::vector<NodeWeights> nodes_by_cluster(const Seating& seats, const Mapping& mapping,
                                          const std::vector<int>& bank_of_cluster);
// Throws Invalid unless the buffer starts and ends like the run.
void check_transfer(const std::byte* buffer, const Run& run);

}  // namespace numagauge::microbench
