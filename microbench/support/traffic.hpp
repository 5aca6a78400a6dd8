// Traffic generators: each thread streams round and round its own slice of a buffer.
#pragma once

#include <map>
#include <vector>

#include "harness/run/trial.hpp"
#include "microbench/support/slice.hpp"
#include "microbench/support/window.hpp"

namespace numagauge::microbench {

struct TrafficSpec {
  Operation operation = Operation::read;
  std::vector<NodeWeights> nodes;  // for each thread; none for one that makes no traffic
  Bytes size = 0;                  // of all arrays of all threads
  PageKind pages = PageKind::base;
  bool bypass_caches = true;     // false for a set that the caches hold, and are meant to
  bool ordinary_stores = false;  // in place of non-temporal ones
  bool scattered = false;        // each thread takes its lines in a random order

  Demand demand() const;
  // Threads that use the same nodes share a buffer.
  std::map<NodeWeights, Bytes> buffer_sizes() const;
};

// The trial must outlive the Traffic, and the Traffic its loads.
class Traffic {
 public:
  // Takes the batch's buffers from the trial, and fills new ones. Throws Skipped if they do not
  // fit.
  Traffic(Trial& trial, TrafficSpec spec);

  // A load for each thread. It throws Invalid if what it reads is wrong.
  std::vector<Load> streams(const Pace& pace = {});
  // Reads of one line each, at random.
  std::vector<Load> scattered_reads(const Pace& pace = {});
  // For transfers of one's own, from a `read` buffer.
  Slice& own_slice(std::size_t thread) { return slices_[thread]; }
  Slice share_of_buffer(std::size_t thread, std::size_t index, std::size_t count) const;

  // Brings a set that the caches can hold into them. It does nothing for a larger one.
  void warm_up(Team& team, const std::vector<Load>& loads) const;
  // Streams until the caches hold nothing but these loads' lines, as in a long run.
  void fill_caches(Team& team, const std::vector<Load>& loads) const;
  // Makes sure that no later phase finds in the caches what these slices have read: it evicts that,
  // and lets the threads' own slices start beyond it.
  void leave_behind(Team& team, const std::vector<Slice>& used);
  // Call it last. It does the same for the threads' own slices, and throws Invalid if what they
  // wrote is wrong.
  void finish(Team& team);

  // Of all slices that have been left behind or finished, counted as a bandwidth counts them.
  double bytes_moved() const { return static_cast<double>(covered_ * arrays_of(spec_.operation)); }
  // The node that holds most of each thread's buffer, by the kernel's word; kNowhere for none.
  std::vector<int> page_nodes() const;

 private:
  Stores stores() const;
  // Both also spoil the start of the slice's output.
  Load stream(Slice& slice, const Pace& pace);
  Load scatter(Slice& slice, const Pace& pace);
  void spoil(const Run& run);

  TrafficSpec spec_;
  std::uint64_t stamp_;
  std::map<NodeWeights, ProbeBuffer*> buffers_;
  std::vector<Slice> slices_;
  std::vector<Run> spoiled_;
  Bytes covered_ = 0;
};

// Each seat's thread on one node, chosen by its cluster.
std::vector<NodeWeights> nodes_by_cluster(const Seating& seats, const Mapping& mapping,
                                          const std::vector<int>& bank_of_cluster);

}  // namespace numagauge::microbench
