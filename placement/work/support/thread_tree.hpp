// The tree along which a Team's threads pass on news, so that none has to talk to all the others.
#pragma once

#include <vector>

namespace numagauge {

// Thread 0 is the root. A thread's parent is its number with the lowest digit that is not zero, in
// base 4, cleared: 0 has the children 1, 2, 3, 4, 8, 12, 16..., and 4 has 5, 6 and 7. So a subtree
// is a run of neighbouring threads, and most edges stay inside a cluster.
struct TreeNode {
  int parent = 0;
  std::vector<int> children;
};

inline std::vector<TreeNode> thread_tree(int threads) {
  constexpr int kBase = 4;
  std::vector<TreeNode> nodes(threads);
  for (int thread = 1; thread < threads; ++thread) {
    int block = kBase;
    while (thread % block == 0) block *= kBase;
    const int parent = thread - thread % block;
    nodes[thread].parent = parent;
    nodes[parent].children.push_back(thread);
  }
  return nodes;
}

}  // namespace numagauge
