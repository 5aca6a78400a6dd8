// The memory policy that the calling thread has inherited, as from numactl or srun --mem-bind.
#pragma once

#include <string>
#include <vector>

namespace numagauge {

struct InheritedPolicy {
  // Only a binding forbids the other nodes. Under every other policy, mbind may still use them.
  bool binds = false;
  std::vector<int> nodes;
  // In numactl's words, such as "preferred=1". It is empty for the kernel's default policy.
  std::string text;
};

// Where the kernel has no NUMA, or a container refuses the question, this gives the default policy.
InheritedPolicy inherited_memory_policy();

}  // namespace numagauge
