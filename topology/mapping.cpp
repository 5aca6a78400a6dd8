#include "topology/mapping.hpp"

#include <algorithm>
#include <set>

#include "topology/fitting.hpp"

namespace numagauge {
namespace {

[[noreturn]] void refuse_pin(const Layout& layout, std::string_view noun, int id,
                             const std::vector<int>& granted) {
  throw InputError(
      "layout '{}' is pinned to {} {}, but this process may use only {}s {}; widen its cpuset or "
      "affinity mask, or pin the layout anew with 'numagauge topo --pin'",
      layout.name, noun, id, noun, format_ids(granted));
}

void check_pins(const Layout& layout, const Machine& machine) {
  for (const Cluster& cluster : layout.clusters) {
    for (const int cpu : cluster.cpus) {
      if (!machine.has_cpu(cpu)) refuse_pin(layout, "CPU", cpu, machine.cpu_ids());
    }
  }
  for (const Bank& bank : layout.banks) {
    if (!machine.has_node(bank.node)) refuse_pin(layout, "node", bank.node, machine.node_ids());
  }
}

// Close binding takes one cluster's seats after another's. Spread binding takes the first seat of
// every cluster, then the second of every cluster, and so on.
void append_seats(Seating& order, const std::vector<Seating>& seats_of_cluster, Binding binding) {
  if (binding == Binding::close) {
    for (const Seating& seats : seats_of_cluster) {
      order.insert(order.end(), seats.begin(), seats.end());
    }
    return;
  }
  std::size_t most_seats = 0;
  for (const Seating& seats : seats_of_cluster) most_seats = std::max(most_seats, seats.size());
  for (std::size_t turn = 0; turn < most_seats; ++turn) {
    for (const Seating& seats : seats_of_cluster) {
      if (turn < seats.size()) order.push_back(seats[turn]);
    }
  }
}

// Half a core is no stand-in for a layout's core, but SMT is fine for threads that the user adds.
bool is_oversubscribed(const Seating& seats, const Machine& machine) {
  std::set<int> taken_cpus;
  std::set<int> taken_cores;
  for (const Seat& seat : seats) {
    if (taken_cpus.contains(seat.cpu)) return true;
    taken_cpus.insert(seat.cpu);
    if (!seat.on_layout_core) continue;
    const int core = machine.cpu(seat.cpu).core;
    if (taken_cores.contains(core)) return true;
    taken_cores.insert(core);
  }
  return false;
}

}  // namespace

std::vector<int> cpus_of(const Seating& seats) {
  std::vector<int> cpus;
  for (const Seat& seat : seats) cpus.push_back(seat.cpu);
  return cpus;
}

Mapping::Mapping(Layout layout, Machine machine)
    : machine_(std::move(machine)), layout_(std::move(layout)) {
  if (!layout_.is_pinned()) fit_layout(layout_, machine_);
  check_pins(layout_, machine_);
  std::set<int> near;
  for (const Cluster& cluster : layout_.clusters) {
    near.insert(cluster.bank);
    used_cpus_.insert(cluster.cpus.begin(), cluster.cpus.end());
  }
  near_banks_.assign(near.begin(), near.end());
}

std::vector<int> Mapping::near_nodes() const {
  std::set<int> nodes;
  for (const int bank : near_banks_) nodes.insert(node_of_bank(bank));
  return {nodes.begin(), nodes.end()};
}

int Mapping::host_distance(int cluster_id, int bank) const {
  return machine_.domain_of(cluster(cluster_id).cpus.front()).distance.at(node_of_bank(bank));
}

std::vector<int> Mapping::steal_order(int cluster_id) const {
  std::vector<int> victims;
  for (int step = 1; step < clusters(); ++step) victims.push_back((cluster_id + step) % clusters());
  const std::vector<double>& distance = cluster(cluster_id).distance;
  std::stable_sort(victims.begin(), victims.end(),
                   [&](int a, int b) { return distance[bank_of(a)] < distance[bank_of(b)]; });
  return victims;
}

std::vector<int> Mapping::siblings(int cluster_id) const {
  std::set<int> cores;
  for (const int cpu : cluster(cluster_id).cpus) cores.insert(machine_.cpu(cpu).core);
  std::vector<int> spare;
  for (const Cpu& cpu : machine_.cpus) {
    if (cores.contains(cpu.core) && !used_cpus_.contains(cpu.id)) spare.push_back(cpu.id);
  }
  std::stable_sort(spare.begin(), spare.end(),
                   [&](int a, int b) { return machine_.cpu(a).sibling < machine_.cpu(b).sibling; });
  return spare;
}

Seating Mapping::seat_order(Binding binding) const {
  std::vector<Seating> on_cores(clusters());
  std::vector<Seating> on_siblings(clusters());
  for (int id = 0; id < clusters(); ++id) {
    on_cores[id] = seat_cluster(id);
    for (const int cpu : siblings(id)) {
      on_siblings[id].push_back({.cpu = cpu, .cluster = id, .on_layout_core = false});
    }
  }
  Seating order;
  append_seats(order, on_cores, binding);
  append_seats(order, on_siblings, binding);
  return order;
}

Seating Mapping::seat(int threads, Binding binding) const {
  const Seating order = seat_order(binding);
  Seating seats;
  for (int thread = 0; thread < threads; ++thread) seats.push_back(order[thread % order.size()]);
  std::stable_sort(seats.begin(), seats.end(),
                   [](const Seat& a, const Seat& b) { return a.cluster < b.cluster; });
  return seats;
}

Seating Mapping::seat_cluster(int cluster_id) const {
  Seating seats;
  for (const int cpu : cluster(cluster_id).cpus) seats.push_back({cpu, cluster_id});
  return seats;
}

Fidelity Mapping::fidelity(const Seating& seats) const {
  if (is_oversubscribed(seats, machine_)) return Fidelity::oversubscribed;
  std::set<int> nodes;
  for (const Bank& bank : layout_.banks) nodes.insert(bank.node);
  const bool clusters_share_a_node = std::ssize(near_nodes()) < clusters();
  const bool banks_share_a_node = std::ssize(nodes) < banks();
  if (clusters_share_a_node || banks_share_a_node) return Fidelity::shared_banks;
  return Fidelity::exact;
}

}  // namespace numagauge
