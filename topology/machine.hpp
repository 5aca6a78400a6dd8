// What hwloc finds, cut down to the CPUs and nodes that this process may use.
// Ids are the operating system's, and may be sparse.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

// A hardware thread.
struct Cpu {
  int id = 0;
  int core = 0;     // the same for SMT siblings
  int sibling = 0;  // 0 for the first granted CPU of its core
  int package = 0;
  int last_cache = -1;  // index into Machine::caches; -1 if none is reported
  int domain = 0;       // index into Machine::domains
  int speed = 0;        // on hybrid processors, higher is faster
  int kind = 0;         // index into Machine::core_kinds
};

// Cores that are alike. A hybrid processor has several kinds, and every other processor has one.
struct CoreKind {
  std::string type;  // the maker's word, such as IntelAtom; empty if there is none
  int max_mhz = 0;   // 0 if unknown
  std::vector<int> cpus;
};

// A NUMA node with memory that this process may use.
struct Node {
  int id = 0;
  Bytes size = 0;        // 0 where a machine file gives none
  std::string kind;      // DRAM, HBM, CXL, NVM, GPU or unknown
  int package = -1;      // -1 unless it lies within one
  Bytes side_cache = 0;  // a memory-side cache in front of it, as in HBM cache mode; 0 for none
};

// The CPUs of one NUMA node, which need not have memory.
struct Domain {
  int node = -1;  // -1 for CPUs that lie in no node
  std::vector<int> cpus;
  std::map<int, int> distance;  // to each Node, by id; 10 is local
  int nearest = 0;              // id of the Node that serves it

  bool has_memory() const { return node == nearest; }
};

// A data or unified cache of the processor, with the granted CPUs that it serves.
struct Cache {
  int level = 0;
  Bytes size = 0;
  std::vector<int> cpus;
};

// A plain value, which holds nothing of hwloc's. It has at least one CPU and one node.
struct Machine {
  // Throws InputError if a variable points hwloc at another machine, or if nothing is granted.
  static Machine host();
  // These are for inspection only: nothing can be bound on them. They throw InputError for what
  // hwloc cannot read.
  static Machine from_xml(const std::string& path);
  static Machine synthetic(const std::string& description);

  // Every function that takes ids throws Error for a CPU or node that is not granted. References
  // live as long as the Machine.
  const Cpu& cpu(int id) const;
  const Node& node(int id) const;
  bool has_cpu(int id) const { return cpu_index.contains(id); }
  bool has_node(int id) const;
  const Domain& domain_of(int cpu_id) const { return domains[cpu(cpu_id).domain]; }
  std::vector<int> cpu_ids() const;
  std::vector<int> node_ids() const;
  int count_cores(const std::vector<int>& cpu_ids) const;
  int cores() const { return count_cores(cpu_ids()); }
  int packages() const;
  // Whether these CPUs include both fast and slow cores of a hybrid processor.
  bool mixes_core_kinds(const std::vector<int>& cpu_ids) const;
  // The sum of all data caches that these CPUs can reach, with a guess for any that is unreported.
  Bytes cache_reach(const std::vector<int>& cpu_ids) const;
  // The nodes that the kernel may choose for a page that this CPU touches first.
  std::vector<int> touch_nodes(int cpu_id) const;

  std::string model;
  std::string vendor;     // as the processor gives it, such as GenuineIntel; empty if it does not
  std::vector<Cpu> cpus;  // neighbours in the hardware are neighbours here
  std::vector<Node> nodes;
  std::vector<Domain> domains;
  std::vector<Cache> caches;
  std::vector<CoreKind> core_kinds;      // of the granted CPUs, fastest first
  std::map<int, std::size_t> cpu_index;  // from an id to its place in `cpus`
  Bytes line_size = 64;
  int all_cores = 0;          // granted or not
  int all_nodes = 0;          // with memory, granted or not
  int all_packages = 0;       // granted or not
  int nodes_per_package = 0;  // nodes with CPUs, granted or not; 0 if packages differ or share one
  bool distances_known = false;  // false if the distances are assumed
  bool last_cache_known = true;  // false if the firmware reports no last-level cache
  bool is_host = false;
  std::string xml;  // hwloc's description, which from_xml() reads back
};

}  // namespace numagauge
