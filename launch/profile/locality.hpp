// How many of an allocation's uses are local: as they were seen, or as they would be elsewhere.
#pragma once

#include <map>
#include <optional>

#include "launch/profile/usage.hpp"
#include "topology/mapping.hpp"

namespace numagauge::profiling {

struct Locality {
  // The uses, each with the nodes of its thread and of its page. Those of unknown pages are left
  // out.
  Touches uses;
  // Threads that sweep shared data side by side hide behind the one that is ahead, which is often
  // the one beside the memory. Each thread that is seen at all then counts the same.
  bool weighs_threads_alike = false;

  std::optional<double> local_share() const;
  std::size_t count_thread_nodes() const;
  // Whether no node holds much more than an equal part, so that interleaving would gain nothing.
  bool is_spread() const;
};

Locality measure_locality(const Touches& uses);

// The node on which each thread is taken to run.
class ThreadNodes {
 public:
  // The workers are spread over the clusters in their order, as `exec` pins them.
  ThreadNodes(const std::set<int>& workers, const Mapping& mapping);
  // Each has a node of its own, which is the hardest case for the program.
  explicit ThreadNodes(const std::set<int>& workers);

  // A thread that only fills or helps is put beside the first worker.
  int node_of(int thread) const;
  const std::vector<int>& nodes() const { return nodes_; }

 private:
  std::map<int, int> node_of_worker_;
  std::vector<int> nodes_;
};

// Each page goes to the node of the thread that touched it first.
Locality predict_first_touch(const Touches& uses, const Touches& first_touches, Bytes page_size,
                             const ThreadNodes& nodes);
Locality predict_interleaving(const Touches& uses, const ThreadNodes& nodes);

}  // namespace numagauge::profiling
