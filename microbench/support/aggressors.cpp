#include "microbench/support/aggressors.hpp"

#include <algorithm>

namespace numagauge::microbench {
namespace {

// The paper's block for each aggressor: a source and a target to copy between, or a set to read.
constexpr Bytes kCopiedBytes = 200'000'000;
constexpr Bytes kScatteredBytes = 128'000'000;
// Beyond this many aggressors the caches, not the paper's block size, decide what is enough.
constexpr int kMostPaperBlocks = 16;

// The farthest other node that has both CPUs and memory; null if there is none.
const Domain* farthest_domain(const Machine& machine, int victim_cpu, int victim_node) {
  const Domain* farthest = nullptr;
  for (const Domain& domain : machine.domains) {
    const bool is_victims = domain.node == victim_node || &domain == &machine.domain_of(victim_cpu);
    if (is_victims || !domain.has_memory()) continue;
    if (farthest == nullptr || domain.distance.at(victim_node) > farthest->distance.at(victim_node))
      farthest = &domain;
  }
  return farthest;
}

bool is_neighbour(Neighbour kind, const Cpu& cpu, const Cpu& victim, bool in_farthest_domain) {
  if (kind == Neighbour::sibling) return cpu.core == victim.core && cpu.id != victim.id;
  // All other kinds take whole cores.
  if (cpu.sibling != 0 || cpu.core == victim.core) return false;
  const bool shares_cache = cpu.last_cache == victim.last_cache && cpu.last_cache >= 0;
  if (kind == Neighbour::same_cache) return cpu.domain == victim.domain && shares_cache;
  if (kind == Neighbour::same_bank) return cpu.domain == victim.domain && !shares_cache;
  return in_farthest_domain;
}

std::string_view why_lacking(Neighbour kind) {
  switch (kind) {
    case Neighbour::sibling:
      return "the victim's core has no granted SMT sibling; turn SMT on, or widen the affinity "
             "mask";
    case Neighbour::same_cache:
      return "no other granted core shares the victim's last-level cache; widen the affinity mask";
    case Neighbour::same_bank:
      return "no core of the victim's node has another last-level cache; same-cache covers this "
             "machine";
    default:
      return kNeedsSecondNode;
  }
}

}  // namespace

Seating Neighbourhood::seats_beside(const Seating& victim, int aggressors) const {
  Seating seats = victim;
  for (int index = 0; index < aggressors; ++index)
    seats.push_back({.cpu = cpus.at(index), .on_layout_core = false});
  return seats;
}

Neighbourhood neighbours_of(const Machine& machine, int victim_cpu, int victim_node,
                            Neighbour kind) {
  const Domain* farthest = farthest_domain(machine, victim_cpu, victim_node);
  Neighbourhood place{.node = victim_node};
  if (kind == Neighbour::remote_own_bank && farthest != nullptr) place.node = farthest->node;
  for (const Cpu& cpu : machine.cpus) {
    if (is_neighbour(kind, cpu, machine.cpu(victim_cpu), &machine.domains[cpu.domain] == farthest))
      place.cpus.push_back(cpu.id);
  }
  if (place.cpus.empty()) place.lacking = why_lacking(kind);
  return place;
}

Neighbourhood node_mates(const Machine& machine, int victim_cpu, int victim_node) {
  Neighbourhood place{.node = victim_node};
  for (const Neighbour kind : {Neighbour::same_cache, Neighbour::same_bank}) {
    for (const int cpu : neighbours_of(machine, victim_cpu, victim_node, kind).cpus)
      place.cpus.push_back(cpu);
  }
  if (place.cpus.empty())
    place.lacking = "it needs a second core on the victim's node; widen the affinity mask";
  return place;
}

TrafficSpec aggressor_traffic(Probe& probe, Reads reads, const Neighbourhood& place, int count,
                              PageKind pages) {
  const bool copies = reads == Reads::sequential;
  const Bytes blocks =
      (copies ? kCopiedBytes : kScatteredBytes) * std::min(place.size(), kMostPaperBlocks);
  const Bytes uncached = memory_sized(probe.machine, place.seats_beside({}, place.size()));
  // The victim's buffer must fit beside it.
  TrafficSpec spec{.operation = copies ? Operation::copy : Operation::read,
                   .nodes = std::vector(count + 1, on_node(place.node)),
                   .size = probe.fitted(std::max(blocks, uncached), 2),
                   .pages = pages};
  spec.nodes.front().clear();
  return spec;
}

std::vector<Load> aggressor_loads(Traffic& traffic, Reads reads, double budget_bytes_per_second) {
  const Pace pace{.budget = budget_bytes_per_second};
  return reads == Reads::random ? traffic.scattered_reads(pace) : traffic.streams(pace);
}

std::vector<int> counts_up_to(int most) {
  std::vector<int> counts{0};
  for (int count = 1; count < most; count *= 2) counts.push_back(count);
  counts.push_back(std::max(most, 1));
  return counts;
}

}  // namespace numagauge::microbench
