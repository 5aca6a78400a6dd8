// Fitting takes three steps: choose the host's domains, order them so that their distances suit the
// layout's, and choose CPUs within each.
#include "topology/fitting.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/random.hpp"

namespace numagauge {
namespace {

using Matrix = std::vector<std::vector<double>>;

// A bank with the clusters that it serves. These go to one domain together.
struct BankGroup {
  int bank = 0;
  std::vector<int> clusters;
  int cores = 0;
};

std::vector<BankGroup> groups_of(const Layout& layout) {
  std::vector<BankGroup> groups(layout.banks.size());
  for (int id = 0; id < std::ssize(layout.clusters); ++id) {
    const Cluster& cluster = layout.clusters[id];
    BankGroup& group = groups[cluster.bank];
    group.bank = cluster.bank;
    group.clusters.push_back(id);
    group.cores += static_cast<int>(cluster.cores.size());
  }
  std::erase_if(groups, [](const BankGroup& group) { return group.clusters.empty(); });
  return groups;
}

// A slot is a place for one group, and holds the index of a domain. A domain that must take several
// groups has several slots.
using Slots = std::vector<int>;

// For a machine with too few large domains. Each group goes where it crowds the cores least.
Slots share_domains(const Machine& machine, std::size_t groups, int cores_needed) {
  std::vector<int> cores;
  for (const Domain& domain : machine.domains) cores.push_back(machine.count_cores(domain.cpus));
  std::vector<int> groups_taken(cores.size());
  const auto drawbacks = [&](int domain) {
    const double cores_asked = (groups_taken[domain] + 1) * cores_needed;
    const double crowding = std::max(1.0, cores_asked / cores[domain]);
    return std::tuple(crowding, !machine.domains[domain].has_memory(), groups_taken[domain]);
  };
  Slots slots;
  while (slots.size() < groups) {
    int best = 0;
    for (int domain = 1; domain < std::ssize(cores); ++domain) {
      if (drawbacks(domain) < drawbacks(best)) best = domain;
    }
    slots.push_back(best);
    ++groups_taken[best];
  }
  std::sort(slots.begin(), slots.end());
  return slots;
}

// Gives at least one slot for each group. Spare ones let the search choose among the domains.
Slots choose_slots(const Machine& machine, std::size_t groups, int cores_needed) {
  Slots large_enough;
  for (int index = 0; index < std::ssize(machine.domains); ++index) {
    const Domain& domain = machine.domains[index];
    if (domain.has_memory() && machine.count_cores(domain.cpus) >= cores_needed) {
      large_enough.push_back(index);
    }
  }
  if (large_enough.size() >= groups) return large_enough;
  return share_domains(machine, groups, cores_needed);
}

// Hops and firmware distances have no common scale, so both become ranks from 0 to 1.
Matrix to_ranks(Matrix matrix) {
  std::map<double, double> ranks;
  for (const auto& row : matrix) {
    for (const double value : row) ranks[value] = 0;
  }
  const double last_place = std::max(1.0, static_cast<double>(ranks.size()) - 1);
  int place = 0;
  for (auto& [value, rank] : ranks) {
    rank = place / last_place;
    ++place;
  }
  for (auto& row : matrix) {
    for (double& value : row) value = ranks[value];
  }
  return matrix;
}

// Orders the slots so that slot N suits group N. This is a quadratic assignment, for which no fast
// exact method exists, so it is a search by swaps from several shuffled starts. Lower nodes win
// ties.
class SlotSearch {
 public:
  SlotSearch(Matrix between_groups, Matrix between_domains)
      : wanted_(to_ranks(std::move(between_groups))), host_(to_ranks(std::move(between_domains))) {}

  Slots best_order(Slots slots) const {
    improve(slots);
    Slots best = slots;
    const int starts = groups() <= kMostGroupsToRestart ? kStarts : 1;
    Random random(1);
    for (int start = 1; start < starts; ++start) {
      random.shuffle(slots);
      improve(slots);
      const double change = total_mismatch(slots) - total_mismatch(best);
      if (is_improvement(change, slots < best)) best = slots;
    }
    return best;
  }

 private:
  // Raising these finds a better order now and then, and makes every command start more slowly. The
  // largest layouts would take minutes, for a host that cannot mirror them anyway.
  static constexpr int kStarts = 48;
  static constexpr int kMostRounds = 20;
  static constexpr std::size_t kMostGroupsToRestart = 16;
  static constexpr std::size_t kMostGroupsToSearch = 128;

  static bool is_improvement(double change_in_mismatch, bool has_lower_nodes) {
    constexpr double kRoundingError = 1e-9;
    if (change_in_mismatch < -kRoundingError) return true;
    return change_in_mismatch < kRoundingError && has_lower_nodes;
  }

  std::size_t groups() const { return wanted_.size(); }

  // How badly the distances to and from one slot differ from its group's.
  double mismatch(const Slots& slots, std::size_t slot) const {
    const bool is_spare = slot >= groups();
    if (is_spare) return 0;
    double sum = 0;
    for (std::size_t other = 0; other < groups(); ++other) {
      const double outward = wanted_[slot][other] - host_[slots[slot]][slots[other]];
      const double inward = wanted_[other][slot] - host_[slots[other]][slots[slot]];
      sum += outward * outward + inward * inward;
    }
    return sum;
  }

  double total_mismatch(const Slots& slots) const {
    double sum = 0;
    for (std::size_t slot = 0; slot < groups(); ++slot) sum += mismatch(slots, slot);
    return sum;
  }

  // Swaps two slots if that improves the order, and returns whether it did.
  bool try_swap(Slots& slots, std::size_t first, std::size_t second) const {
    if (slots[first] == slots[second]) return false;
    const double before = mismatch(slots, first) + mismatch(slots, second);
    std::swap(slots[first], slots[second]);
    const double after = mismatch(slots, first) + mismatch(slots, second);
    if (is_improvement(after - before, slots[first] < slots[second])) return true;
    std::swap(slots[first], slots[second]);
    return false;
  }

  void improve(Slots& slots) const {
    if (groups() > kMostGroupsToSearch) return;
    for (int round = 0; round < kMostRounds; ++round) {
      bool improved = false;
      for (std::size_t first = 0; first < groups(); ++first) {
        for (std::size_t second = first + 1; second < slots.size(); ++second) {
          const bool swapped = try_swap(slots, first, second);
          improved = improved || swapped;
        }
      }
      if (!improved) return;
    }
  }

  Matrix wanted_;
  Matrix host_;
};

// Gives the cluster a CPU for each core, from `first` on. The CPUs repeat when they run out.
void take_cpus(Cluster& cluster, const std::vector<int>& cpus, std::size_t first) {
  for (std::size_t core = 0; core < cluster.cores.size(); ++core) {
    cluster.cpus.push_back(cpus[(first + core) % cpus.size()]);
  }
}

void assign_cpus(const Machine& machine, const Domain& domain,
                 const std::vector<Cluster*>& clusters) {
  // Whole cores come before SMT siblings, and fast cores before slow.
  const auto grade = [&](int id) {
    return std::pair(machine.cpu(id).sibling, -machine.cpu(id).speed);
  };
  std::vector<int> cpus = domain.cpus;
  std::stable_sort(cpus.begin(), cpus.end(), [&](int a, int b) { return grade(a) < grade(b); });
  std::size_t needed = 0;
  for (const Cluster* cluster : clusters) needed += cluster->cores.size();

  // Short of CPUs, the clusters still start on different ones, for runs with one core of each.
  if (needed > cpus.size()) {
    const std::size_t span = std::max(cpus.size(), clusters.size());
    for (std::size_t turn = 0; turn < clusters.size(); ++turn) {
      take_cpus(*clusters[turn], cpus, turn * span / clusters.size());
    }
    return;
  }

  // Where the best grade has CPUs to spare, gaps between the clusters keep their caches apart.
  const auto of_best_grade = static_cast<std::size_t>(std::count_if(
      cpus.begin(), cpus.end(), [&](int id) { return grade(id) == grade(cpus.front()); }));
  const std::size_t spare = of_best_grade > needed ? of_best_grade - needed : 0;
  const std::size_t gap = spare / clusters.size();
  std::size_t first = 0;
  for (Cluster* cluster : clusters) {
    take_cpus(*cluster, cpus, first);
    first += cluster->cores.size() + gap;
  }
}

// A bank without clusters takes the node with the fewest banks, and one without CPUs first.
void place_lone_banks(Layout& layout, const Machine& machine) {
  const auto drawbacks = [&](const Node& node) {
    const auto banks = std::count_if(layout.banks.begin(), layout.banks.end(),
                                     [&](const Bank& bank) { return bank.node == node.id; });
    const bool has_cpus = std::any_of(machine.domains.begin(), machine.domains.end(),
                                      [&](const Domain& domain) { return domain.node == node.id; });
    return std::pair(banks, has_cpus);
  };
  for (Bank& bank : layout.banks) {
    if (bank.node >= 0) continue;
    const auto best =
        std::min_element(machine.nodes.begin(), machine.nodes.end(),
                         [&](const Node& a, const Node& b) { return drawbacks(a) < drawbacks(b); });
    bank.node = best->id;
  }
}

Matrix distances_between(const std::vector<BankGroup>& groups, const Layout& layout) {
  Matrix distances;
  for (const BankGroup& from : groups) {
    const Cluster& cluster = layout.clusters[from.clusters.front()];
    std::vector<double> row;
    for (const BankGroup& to : groups) row.push_back(cluster.distance[to.bank]);
    distances.push_back(row);
  }
  return distances;
}

Matrix distances_between(const std::vector<Domain>& domains) {
  Matrix distances;
  for (const Domain& from : domains) {
    std::vector<double> row;
    for (const Domain& to : domains) row.push_back(from.distance.at(to.nearest));
    distances.push_back(row);
  }
  return distances;
}

}  // namespace

void fit_layout(Layout& layout, const Machine& machine) {
  const std::vector<BankGroup> groups = groups_of(layout);
  int most_cores = 0;
  for (const BankGroup& group : groups) most_cores = std::max(most_cores, group.cores);
  const SlotSearch search(distances_between(groups, layout), distances_between(machine.domains));
  const Slots slots = search.best_order(choose_slots(machine, groups.size(), most_cores));

  std::map<int, std::vector<Cluster*>> clusters_of_domain;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const BankGroup& group = groups[index];
    const int domain = slots[index];
    layout.banks[group.bank].node = machine.domains[domain].nearest;
    for (const int id : group.clusters) clusters_of_domain[domain].push_back(&layout.clusters[id]);
  }
  for (const auto& [domain, clusters] : clusters_of_domain) {
    assign_cpus(machine, machine.domains[domain], clusters);
  }
  place_lone_banks(layout, machine);
}

}  // namespace numagauge
