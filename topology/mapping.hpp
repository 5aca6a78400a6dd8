// A layout pinned to a machine: its cores to CPUs, its banks to nodes.
#pragma once

#include <set>
#include <vector>

#include "base/fidelity.hpp"
#include "base/names.hpp"
#include "topology/layout.hpp"
#include "topology/machine.hpp"

namespace numagauge {

// Whether few threads spread evenly over the clusters, or fill one cluster after another.
enum class Binding { spread, close };
inline const Names<Binding> kBindingNames{"binding", {"spread", "close"}};

// Where one thread runs.
struct Seat {
  int cpu = 0;
  int cluster = 0;
  bool on_layout_core = true;  // false for threads beyond the layout's cores
};
// One seat for each thread, ordered by cluster.
using Seating = std::vector<Seat>;
std::vector<int> cpus_of(const Seating& seats);

// Owns its layout and its machine, and never changes. The references that it gives out live as long
// as it does. An id of a cluster or bank that the layout lacks throws std::out_of_range.
class Mapping {
 public:
  // Chooses CPUs and nodes for a free layout. Throws InputError for a pinned one that names a CPU
  // or node which is not granted.
  Mapping(Layout layout, Machine machine);

  const Machine& machine() const { return machine_; }
  const Layout& layout() const { return layout_; }
  int clusters() const { return static_cast<int>(layout_.clusters.size()); }
  int banks() const { return static_cast<int>(layout_.banks.size()); }
  const Cluster& cluster(int id) const { return layout_.clusters.at(id); }
  int bank_of(int cluster_id) const { return cluster(cluster_id).bank; }
  int node_of_bank(int bank) const { return layout_.banks.at(bank).node; }
  int node_of_cluster(int cluster_id) const { return node_of_bank(bank_of(cluster_id)); }
  // The banks that are some cluster's nearest. The others join a policy only when named.
  const std::vector<int>& near_banks() const { return near_banks_; }
  std::vector<int> near_nodes() const;
  // The firmware's distance between the nodes that stand in for these two; 10 is local.
  int host_distance(int cluster_id, int bank) const;
  // The other clusters, nearest first; ties rotate from the cluster's own id.
  std::vector<int> steal_order(int cluster_id) const;
  // SMT siblings of the cluster's CPUs that no layout core uses.
  std::vector<int> siblings(int cluster_id) const;

  // Threads take the layout's cores first, then their SMT siblings, then the same CPUs again.
  Seating seat(int threads, Binding binding = Binding::spread) const;
  // Each of those seats once, in the order in which threads take them.
  Seating seat_order(Binding binding) const;
  Seating seat_all() const { return seat(layout_.cores()); }
  Seating seat_cluster(int cluster_id) const;

  Fidelity fidelity() const { return fidelity(seat_all()); }
  Fidelity fidelity(const Seating& seats) const;

 private:
  Machine machine_;
  Layout layout_;
  std::vector<int> near_banks_;
  std::set<int> used_cpus_;
};

}  // namespace numagauge
