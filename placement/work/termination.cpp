#include "placement/work/termination.hpp"

namespace numagauge {

Termination::Termination(int threads) : tree_(thread_tree(threads)), nodes_(threads) {}

bool Termination::is_over(int thread) {
  Node& node = nodes_[thread];
  if (!node.in_wave) {
    const Order order = thread == 0
                            ? wave_after(node.last_order)
                            : nodes_[tree_[thread].parent].order.load(std::memory_order_acquire);
    if (order == node.last_order) return false;
    pass_on(thread, order);
    if (ends_pass(order)) return true;
    node.in_wave = true;
    node.children_heard = 0;
    node.of_children = {};
  }
  hear_children(thread);
  if (node.children_heard < tree_[thread].children.size()) return false;
  return conclude_wave(thread);
}

void Termination::pass_on(int thread, Order order) {
  nodes_[thread].last_order = order;
  if (!tree_[thread].children.empty()) nodes_[thread].order.store(order, std::memory_order_release);
}

// It stops at the first child that has not answered, so a poll reads one line however many there
// are. A child's sums stay put until the next order, which is given only after they were read.
void Termination::hear_children(int thread) {
  Node& node = nodes_[thread];
  const std::vector<int>& children = tree_[thread].children;
  while (node.children_heard < children.size()) {
    const Node& child = nodes_[children[node.children_heard]];
    if (child.answered.load(std::memory_order_acquire) != node.last_order) return;
    node.of_children.found += child.subtree.found;
    node.of_children.finished += child.subtree.finished;
    ++node.children_heard;
  }
}

// Returns whether the pass is over, which only the root can tell.
bool Termination::conclude_wave(int thread) {
  Node& node = nodes_[thread];
  node.in_wave = false;
  const Counts sum{.found = node.own.found + node.of_children.found,
                   .finished = node.own.finished + node.of_children.finished};
  if (thread != 0) {
    node.subtree = sum;
    node.answered.store(node.last_order, std::memory_order_release);
    return false;
  }
  const bool over = sum.found == node.finished_by_last_wave;
  node.finished_by_last_wave = sum.finished;
  if (over) pass_on(thread, node.last_order + 1);
  return over;
}

}  // namespace numagauge
