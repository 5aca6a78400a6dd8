// Hands a job down the tree of threads, and collects their arrivals on the way back up.
//
// Memory order: a job is stored before its round is counted (release), and read after the round is
// seen (acquire), at every level. So all that thread 0 did before the fork is visible in the job.
// Every arrival both acquires and releases its counter, so the last arrival at a node has seen the
// work of the whole subtree and passes that on. Thread 0 acquires the root's counter.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "placement/work/support/shared.hpp"
#include "placement/work/support/thread_tree.hpp"

namespace numagauge {

class ForkJoin {
 public:
  using Job = std::function<void(int thread)>;

  explicit ForkJoin(int threads);

  // For thread 0. The job must live until all have arrived.
  void fork(const Job* job);
  bool all_have_arrived() const;

  // For the other threads: waits for the next job, and passes it on before it returns it.
  const Job* await_job(int thread);
  void arrive(int thread);

 private:
  struct Node {
    // The thread writes these, and its children poll them.
    alignas(kLineGap) Shared<std::uint32_t> round;
    const Job* job = nullptr;
    // Arrivals over all rounds: of its children's subtrees and, except at the root, its own.
    alignas(kLineGap) Shared<std::uint32_t> arrivals;
    alignas(kLineGap) std::uint32_t rounds_seen = 0;  // private to the thread
  };

  void announce(int thread, const Job* job);

  std::vector<TreeNode> tree_;
  std::vector<Node> nodes_;
};

}  // namespace numagauge
