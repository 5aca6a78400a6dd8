// Finds out when discovered work has run out, by Mattern's four counters on the tree of threads.
//
// Each thread counts the items that it has found and finished, in memory of its own. Thread 0 sends
// waves down the tree, and the sums come back up. Only idle threads take part, so a wave stands
// still, and costs nothing, while any thread is busy. The pass is over when the items found by one
// wave are as many as those finished by the wave before.
//
// Why this holds under a weak memory model: an order and an answer are each released by their
// writer and acquired by their reader. So all that a thread did before it answered one wave happens
// before every answer to the next. An item's finder counts it before pushing it, and a push happens
// before its take. Hence every item finished by the first wave, and every item that those found, is
// among the found of the second. If the two numbers are equal, the finished include the seed and
// all that any of them found, which is all there is.
#pragma once

#include <cstdint>
#include <vector>

#include "placement/work/support/shared.hpp"
#include "placement/work/support/thread_tree.hpp"

namespace numagauge {

// Each call is made by the thread that it names, and none waits. It serves pass after pass, as long
// as each runs to its end.
class Termination {
 public:
  explicit Termination(int threads);

  // For thread 0, before the pass starts.
  void count_seed() { ++nodes_[0].own.found; }
  // After an item has run, and before the items that it found are pushed.
  void count_item(int thread, std::size_t found) {
    Counts& own = nodes_[thread].own;
    own.found += found;
    ++own.finished;
  }
  // For a thread that has nothing to do. Once it is true, the thread must leave the pass.
  bool is_over(int thread);

 private:
  struct Counts {
    std::uint64_t found = 0;
    std::uint64_t finished = 0;
  };
  // Orders are numbered. An even number starts a wave, and an odd one ends the pass.
  using Order = std::uint64_t;

  struct Node {
    // The thread writes it, and its children poll it.
    alignas(kLineGap) Shared<Order> order;
    // The thread writes them, and its parent polls them.
    alignas(kLineGap) Shared<Order> answered;
    Counts subtree;
    // The rest is private to the thread.
    alignas(kLineGap) Counts own;
    Order last_order = 0;
    bool in_wave = false;
    std::size_t children_heard = 0;
    Counts of_children;
    std::uint64_t finished_by_last_wave = 0;  // only at the root
  };

  static bool ends_pass(Order order) { return order % 2 == 1; }
  static Order wave_after(Order order) { return ends_pass(order) ? order + 1 : order + 2; }

  void pass_on(int thread, Order order);
  void hear_children(int thread);
  bool conclude_wave(int thread);

  std::vector<TreeNode> tree_;
  std::vector<Node> nodes_;
};

}  // namespace numagauge
