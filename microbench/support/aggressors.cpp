#include "microbench/support/aggressors.hpp"

namespace numagauge::microbench {

Neighbourhood neighbours_of(const Machine& machine, int victim_cpu, int victim_node,
                            Neighbour kind) {
  const Cpu& victim = machine.cpu(victim_cpu);
  // The farthest other node that has both CPUs and memory.
  const Domain* remote = nullptr;
  for (const Domain& domain : machine.domains) {
    const bool other = domain.has_memory() && domain.node != victim_node &&
                       &domain != &machine.domain_of(victim_cpu);
    if (other &&
        (remote == nullptr || domain.distance.at(victim_node) > remote->distance.at(victim_node)))
      remote = &domain;
  }
  Neighbourhood place{
      {}, kind == Neighbour::remote_own_bank && remote != nullptr ? remote->node : victim_node};
  for (const Cpu& cpu : machine.cpus) {
    const bool mate = cpu.sibling == 0 && cpu.core != victim.core && cpu.domain == victim.domain;
    const bool shares_cache = cpu.last_cache == victim.last_cache && cpu.last_cache >= 0;
    const bool is_remote = cpu.sibling == 0 && &machine.domains[cpu.domain] == remote;
    const std::array fits{cpu.core == victim.core && cpu.id != victim.id, mate && shares_cache,
                          mate && !shares_cache, is_remote, is_remote};
    if (fits[static_cast<std::size_t>(kind)]) place.cpus.push_back(cpu.id);
  }
  const std::array<std::string_view, 5> lacks{
      "the victim's core has no granted SMT sibling; turn SMT on, or widen the affinity mask",
      "no other granted core shares the victim's last-level cache; widen the affinity mask",
      "no core of the victim's node has another last-level cache; same-cache covers this machine",
      kNeedsSecondNode, kNeedsSecondNode};
  if (place.cpus.empty()) place.lacking = lacks[static_cast<std::size_t>(kind)];
  return place;
}

Neighbourhood node_mates(const Machine& machine, int victim_cpu, int victim_node) {
  Neighbourhood place = neighbours_of(machine, victim_cpu, victim_node, Neighbour::same_cache);
  for (const int cpu : neighbours_of(machine, victim_cpu, victim_node, Neighbour::same_bank).cpus)
    place.cpus.push_back(cpu);
  place.lacking = place.cpus.empty()
                      ? "it needs a second core on the victim's node; widen the affinity mask"
                      : "";
  return place;
}

TrafficSpec aggressor_traffic(Probe& probe, Reads reads, const Neighbourhood& place, int count,
                              int most, PageKind pages) {
  Seating seats;
  for (int index = 0; index < std::min<int>(most, static_cast<int>(place.cpus.size())); ++index)
    seats.push_back({place.cpus[index]});
  const Bytes each = reads == Reads::sequential ? 200'000'000 : 128'000'000;
  // Beyond sixteen the caches, not the paper's block size, decide what is enough.
  const Bytes size =
      probe.fitted(std::max(each * std::min(most, 16), memory_sized(probe.machine, seats)), 2);
  TrafficSpec spec{
      reads == Reads::sequential ? Operation::copy : Operation::read, {{}}, size, pages};
  spec.nodes.resize(count + 1, {{place.node, 1}});
  return spec;
}

std::vector<Load> aggressor_loads(Traffic& traffic, Reads reads, double budget_bytes_per_second) {
  const Pace pace{.budget = budget_bytes_per_second};
  // A step must be small beside a period's budget.
  return reads == Reads::random ? traffic.scattered_reads(pace)
                                : traffic.streams(pace.budget > 0 ? 16 * kKiB : 512 * kKiB, pace);
}

std::vector<int> counts_up_to(int most) {
  std::vector<int> counts{0};
  for (int count = 1; count < most; count *= 2) counts.push_back(count);
  counts.push_back(std::max(most, 1));
  return counts;
}

}  // namespace numagauge::microbench
