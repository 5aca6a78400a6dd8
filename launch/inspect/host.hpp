// The whole host, as the kernel lists it. A Machine would not do here: it holds only what numagauge
// itself was granted, and the process that is inspected may belong to another job.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace numagauge::inspection {

struct NodeMemory {
  Bytes size = 0;       // without the pools of hugetlb pages
  Bytes available = 0;  // free, or cache that the kernel would give up
};

struct Host {
  // A kernel without NUMA gives one node.
  static Host read();

  // The node of a CPU, and the node whose memory serves it. They differ where the first has none.
  int node_of(int cpu) const;
  int home_of(int cpu) const;
  std::set<int> homes_of(const std::vector<int>& cpus) const;

  std::map<int, int> node_of_cpu;
  std::map<int, int> home_of_node;
  std::map<int, NodeMemory> memory;  // of the nodes that have any
};

// The kernel's "0-3,8", in rising order.
std::vector<int> parse_id_list(std::string_view text);
// The names in a folder; none if it cannot be read.
std::vector<std::string> names_in(const std::string& folder);

}  // namespace numagauge::inspection
