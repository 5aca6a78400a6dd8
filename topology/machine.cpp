#include "topology/machine.hpp"

#include <algorithm>
#include <set>

#include "base/error.hpp"

namespace numagauge {

const Cpu& Machine::cpu(int id) const {
  const auto found = cpu_index.find(id);
  if (found == cpu_index.end()) throw Error("CPU {} is not one that this process may use", id);
  return cpus[found->second];
}

const Node& Machine::node(int id) const {
  for (const Node& node : nodes) {
    if (node.id == id) return node;
  }
  throw Error("node {} has no memory that this process may use", id);
}

bool Machine::has_node(int id) const {
  return std::any_of(nodes.begin(), nodes.end(), [&](const Node& node) { return node.id == id; });
}

std::vector<int> Machine::cpu_ids() const {
  std::vector<int> ids;
  for (const Cpu& cpu : cpus) ids.push_back(cpu.id);
  return ids;
}

std::vector<int> Machine::node_ids() const {
  std::vector<int> ids;
  for (const Node& node : nodes) ids.push_back(node.id);
  return ids;
}

int Machine::count_cores(const std::vector<int>& cpu_ids) const {
  std::set<int> distinct;
  for (const int id : cpu_ids) distinct.insert(cpu(id).core);
  return static_cast<int>(distinct.size());
}

int Machine::packages() const {
  std::set<int> distinct;
  for (const Cpu& cpu : cpus) distinct.insert(cpu.package);
  return static_cast<int>(distinct.size());
}

bool Machine::mixes_core_kinds(const std::vector<int>& cpu_ids) const {
  std::set<int> kinds;
  for (const int id : cpu_ids) kinds.insert(cpu(id).kind);
  return kinds.size() > 1;
}

Bytes Machine::cache_reach(const std::vector<int>& cpu_ids) const {
  // Where the firmware reports no cache, assume a large one: too big a buffer only costs time.
  constexpr Bytes kAssumedSharedCache = 32 * kMiB;
  constexpr Bytes kAssumedCachePerCore = 4 * kMiB;
  if (caches.empty()) return kAssumedSharedCache + kAssumedCachePerCore * count_cores(cpu_ids);

  const std::set<int> used(cpu_ids.begin(), cpu_ids.end());
  Bytes total = 0;
  for (const Cache& cache : caches) {
    const bool reached = std::any_of(cache.cpus.begin(), cache.cpus.end(),
                                     [&](int id) { return used.contains(id); });
    if (reached) total += cache.size;
  }
  if (!last_cache_known) {
    std::set<int> sockets;
    for (const int id : cpu_ids) sockets.insert(cpu(id).package);
    total += kAssumedSharedCache * sockets.size();
  }
  return total;
}

std::vector<int> Machine::touch_nodes(int cpu_id) const {
  const Domain& domain = domain_of(cpu_id);
  if (domain.has_memory()) return {domain.node};
  // The kernel adds up to this much to a distance when it orders fallback nodes, to spread the
  // load.
  constexpr int kLargestPenalty = 2;
  const int farthest = domain.distance.at(domain.nearest) + kLargestPenalty;
  std::vector<int> candidates;
  for (const auto& [node, distance] : domain.distance) {
    if (distance <= farthest) candidates.push_back(node);
  }
  return candidates;
}

}  // namespace numagauge
