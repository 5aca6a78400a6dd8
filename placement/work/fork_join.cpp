#include "placement/work/fork_join.hpp"

namespace numagauge {

ForkJoin::ForkJoin(int threads) : tree_(thread_tree(threads)), nodes_(threads) {}

void ForkJoin::announce(int thread, const Job* job) {
  Node& node = nodes_[thread];
  ++node.rounds_seen;
  if (tree_[thread].children.empty()) return;
  node.job = job;
  // Release would do for the job. But libstdc++ wakes only the sleepers that it then sees, so this
  // write must not pass its reading of their number.
  node.round.fetch_add(1, std::memory_order_seq_cst);
  node.round.wake_all();
}

void ForkJoin::fork(const Job* job) { announce(0, job); }

const ForkJoin::Job* ForkJoin::await_job(int thread) {
  const Node& parent = nodes_[tree_[thread].parent];
  parent.round.wait_for_other_than(nodes_[thread].rounds_seen);
  const Job* job = parent.job;
  announce(thread, job);
  return job;
}

// Only the last to arrive at a node goes on to its parent, so no thread but the root ever waits.
// The counts may wrap around, since both sides of each comparison then do.
void ForkJoin::arrive(int thread) {
  const std::uint32_t round = nodes_[thread].rounds_seen;
  for (int at = thread; at != 0; at = tree_[at].parent) {
    const auto children = static_cast<std::uint32_t>(tree_[at].children.size());
    if (children == 0) continue;
    const std::uint32_t earlier = nodes_[at].arrivals.fetch_add(1, std::memory_order_acq_rel);
    const bool is_last = earlier + 1 == round * (children + 1);
    if (!is_last) return;
  }
  nodes_[0].arrivals.fetch_add(1, std::memory_order_acq_rel);
}

bool ForkJoin::all_have_arrived() const {
  const Node& root = nodes_[0];
  const auto children = static_cast<std::uint32_t>(tree_[0].children.size());
  return root.arrivals.load(std::memory_order_acquire) == root.rounds_seen * children;
}

}  // namespace numagauge
