#include "topology/fitting.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "base/random.hpp"

namespace numagauge {
namespace {

using Matrix = std::vector<std::vector<double>>;

// A bank with the clusters that it serves: these move together.
struct Group {
  int bank = 0;
  std::vector<int> clusters;
  int cores = 0;
};

std::vector<Group> groups_of(const Layout& layout) {
  std::vector<Group> groups(layout.banks.size());
  for (int id = 0; id < std::ssize(layout.clusters); ++id) {
    Group& group = groups[layout.clusters[id].bank];
    group.bank = layout.clusters[id].bank;
    group.clusters.push_back(id);
    group.cores += static_cast<int>(layout.clusters[id].cores.size());
  }
  std::erase_if(groups, [](const Group& group) { return group.clusters.empty(); });
  return groups;
}

// The places on offer, as domains; a domain that must take several groups is listed that often.
std::vector<int> choose_slots(const Machine& machine, std::size_t groups, int cores_needed) {
  std::vector<int> cores;
  std::vector<int> slots;
  for (const Domain& domain : machine.domains) {
    cores.push_back(machine.count_cores(domain.cpus));
    if (domain.has_memory() && cores.back() >= cores_needed)
      slots.push_back(static_cast<int>(cores.size()) - 1);
  }
  if (slots.size() >= groups) return slots;

  std::vector<int> taken(cores.size());
  const auto cost = [&](int domain) {
    const double load = static_cast<double>((taken[domain] + 1) * cores_needed) / cores[domain];
    return std::tuple(std::max(1.0, load), !machine.domains[domain].has_memory(), taken[domain]);
  };
  std::vector<int> domains(cores.size());
  std::iota(domains.begin(), domains.end(), 0);
  for (slots.clear(); slots.size() < groups; ++taken[slots.back()]) {
    slots.push_back(*std::min_element(domains.begin(), domains.end(),
                                      [&](int a, int b) { return cost(a) < cost(b); }));
  }
  std::sort(slots.begin(), slots.end());
  return slots;
}

// Hops and firmware distances have no common scale, so both become ranks from 0 to 1.
void to_ranks(Matrix& matrix) {
  std::map<double, double> ranks;
  for (const auto& row : matrix) {
    for (const double value : row) ranks[value] = 0;
  }
  double next = 0;
  for (auto& [value, rank] : ranks)
    rank = next++ / std::max(1.0, static_cast<double>(ranks.size()) - 1);
  for (auto& row : matrix) {
    for (double& value : row) value = ranks[value];
  }
}

// Orders the slots so that the first ones suit the groups. This is a quadratic assignment, so it
// is a search by swaps from a few starts; lower nodes win ties.
class Ordering {
 public:
  Ordering(Matrix wanted, Matrix host) : wanted_(std::move(wanted)), host_(std::move(host)) {
    to_ranks(wanted_);
    to_ranks(host_);
  }

  std::vector<int> best(std::vector<int> slots) const {
    const int starts = wanted_.size() <= 16 ? 48 : 1;
    Random random(1);
    std::vector<int> winner;
    for (int start = 0; start < starts; ++start, random.shuffle(slots)) {
      improve(slots);
      const double change = winner.empty() ? -1 : total(slots) - total(winner);
      if (change < -kEpsilon || (change < kEpsilon && slots < winner)) winner = slots;
    }
    return winner;
  }

 private:
  static constexpr double kEpsilon = 1e-9;

  double mismatch(const std::vector<int>& slots, std::size_t group) const {
    double sum = 0;
    for (std::size_t other = 0; group < wanted_.size() && other < wanted_.size(); ++other) {
      const double out = wanted_[group][other] - host_[slots[group]][slots[other]];
      const double back = wanted_[other][group] - host_[slots[other]][slots[group]];
      sum += out * out + back * back;
    }
    return sum;
  }

  double total(const std::vector<int>& slots) const {
    double sum = 0;
    for (std::size_t group = 0; group < wanted_.size(); ++group) sum += mismatch(slots, group);
    return sum;
  }

  void improve(std::vector<int>& slots) const {
    // The largest layouts would take minutes, for a host that cannot mirror them anyway.
    const int rounds = wanted_.size() <= 128 ? 20 : 0;
    bool better = true;
    for (int round = 0; round < rounds && std::exchange(better, false); ++round) {
      for (std::size_t a = 0; a < wanted_.size(); ++a) {
        for (std::size_t b = a + 1; b < slots.size(); ++b) {
          if (slots[a] == slots[b]) continue;
          const double before = mismatch(slots, a) + mismatch(slots, b);
          std::swap(slots[a], slots[b]);
          const double change = mismatch(slots, a) + mismatch(slots, b) - before;
          if (change < -kEpsilon || (change < kEpsilon && slots[a] < slots[b])) {
            better = true;
          } else {
            std::swap(slots[a], slots[b]);
          }
        }
      }
    }
  }

  Matrix wanted_;
  Matrix host_;
};

void assign_cpus(const Machine& machine, const Domain& domain,
                 const std::vector<Cluster*>& clusters) {
  const auto grade = [&](int id) {
    return std::pair(machine.cpu(id).sibling, -machine.cpu(id).speed);
  };
  std::vector<int> cpus = domain.cpus;
  std::stable_sort(cpus.begin(), cpus.end(), [&](int a, int b) { return grade(a) < grade(b); });
  std::size_t needed = 0;
  for (const Cluster* cluster : clusters) needed += cluster->cores.size();
  // Where the best grade has CPUs to spare, gaps between the clusters keep their caches apart.
  const auto best = static_cast<std::size_t>(std::count_if(
      cpus.begin(), cpus.end(), [&](int id) { return grade(id) == grade(cpus.front()); }));
  const std::size_t gap = best > needed ? (best - needed) / clusters.size() : 0;
  std::size_t next = 0;
  for (std::size_t turn = 0; turn < clusters.size(); ++turn, next += gap) {
    // Short of CPUs, the clusters still start on different ones, for runs with one core of each.
    if (needed > cpus.size())
      next = turn * std::max(cpus.size(), clusters.size()) / clusters.size();
    Cluster& cluster = *clusters[turn];
    while (cluster.cpus.size() < cluster.cores.size())
      cluster.cpus.push_back(cpus[next++ % cpus.size()]);
  }
}

// A bank without clusters takes an unused node if there is one, and one without CPUs first.
void place_lone_banks(Layout& layout, const Machine& machine) {
  for (Bank& bank : layout.banks) {
    if (bank.node >= 0) continue;
    const auto cost = [&](const Node& node) {
      return std::pair(std::count_if(layout.banks.begin(), layout.banks.end(),
                                     [&](const Bank& b) { return b.node == node.id; }),
                       std::any_of(machine.domains.begin(), machine.domains.end(),
                                   [&](const Domain& d) { return d.node == node.id; }));
    };
    bank.node = std::min_element(machine.nodes.begin(), machine.nodes.end(),
                                 [&](const Node& a, const Node& b) { return cost(a) < cost(b); })
                    ->id;
  }
}

}  // namespace

void fit_layout(Layout& layout, const Machine& machine) {
  const std::vector<Group> groups = groups_of(layout);
  int largest = 0;
  Matrix wanted;
  for (const Group& from : groups) {
    largest = std::max(largest, from.cores);
    auto& row = wanted.emplace_back();
    for (const Group& to : groups)
      row.push_back(layout.clusters[from.clusters.front()].distance[to.bank]);
  }
  Matrix host;
  for (const Domain& from : machine.domains) {
    auto& row = host.emplace_back();
    for (const Domain& to : machine.domains) row.push_back(from.distance.at(to.nearest));
  }
  const std::vector<int> slots =
      Ordering(wanted, host).best(choose_slots(machine, groups.size(), largest));

  std::map<int, std::vector<Cluster*>> residents;
  for (std::size_t index = 0; index < groups.size(); ++index) {
    layout.banks[groups[index].bank].node = machine.domains[slots[index]].nearest;
    for (const int id : groups[index].clusters)
      residents[slots[index]].push_back(&layout.clusters[id]);
  }
  for (const auto& [domain, clusters] : residents)
    assign_cpus(machine, machine.domains[domain], clusters);
  place_lone_banks(layout, machine);
}

}  // namespace numagauge
