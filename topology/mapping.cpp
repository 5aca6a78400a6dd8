#include "topology/mapping.hpp"

#include <algorithm>
#include <set>

#include "topology/fitting.hpp"

namespace numagauge {
namespace {

void check_pins(const Layout& layout, const Machine& machine) {
  const auto refuse = [&](std::string_view kind, int id, const std::vector<int>& usable) {
    throw InputError(
        "layout '{}' is pinned to {} {}, but this process may use only {}s {}; widen its cpuset or "
        "affinity mask, or pin the layout anew with 'numagauge topo --pin'",
        layout.name, kind, id, kind, format_ids(usable));
  };
  for (const Cluster& cluster : layout.clusters) {
    for (const int cpu : cluster.cpus) {
      if (!machine.has_cpu(cpu)) refuse("CPU", cpu, machine.cpu_ids());
    }
  }
  for (const Bank& bank : layout.banks) {
    if (!machine.has_node(bank.node)) refuse("node", bank.node, machine.node_ids());
  }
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
  Seating order;
  for (const bool on_layout_core : {true, false}) {
    std::multimap<std::size_t, Seat> by_turn;
    for (int id = 0; id < clusters(); ++id) {
      const std::vector<int> cpus = on_layout_core ? cluster(id).cpus : siblings(id);
      for (std::size_t turn = 0; turn < cpus.size(); ++turn) {
        by_turn.emplace(binding == Binding::spread ? turn : 0,
                        Seat{cpus[turn], id, on_layout_core});
      }
    }
    for (const auto& [turn, seat] : by_turn) order.push_back(seat);
  }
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
  std::set<int> cpus;
  std::set<int> cores;
  for (const Seat& seat : seats) {
    // Half a core is no stand-in for a layout's core; SMT is fine where the user adds threads.
    const bool halves_core =
        seat.on_layout_core && !cores.insert(machine_.cpu(seat.cpu).core).second;
    if (!cpus.insert(seat.cpu).second || halves_core) return Fidelity::oversubscribed;
  }
  std::set<int> nodes;
  for (const Bank& bank : layout_.banks) nodes.insert(bank.node);
  const bool shared = std::ssize(near_nodes()) < clusters() || std::ssize(nodes) < banks();
  return shared ? Fidelity::shared_banks : Fidelity::exact;
}

}  // namespace numagauge
