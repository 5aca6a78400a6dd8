#include "topology/patterns.hpp"

#include <map>

#include "topology/assignment.hpp"

namespace numagauge {
namespace {

// This is beyond any sum of distances, so that no cluster is left on its own bank.
constexpr double kCostOfStaying = 1e10;
// This is too small to outweigh a distance. Among equal ones, it prefers the next bank in turn.
constexpr double kCostOfFullTurn = 1e-4;

enum class Prefer { close_banks, far_banks };

// Sends the clusters of each bank to another bank, and no two of them to the same one.
std::map<int, int> exchange_banks(const Mapping& mapping, Prefer prefer) {
  std::map<int, const Cluster*> first_cluster_of;
  for (const Cluster& cluster : mapping.layout().clusters) {
    first_cluster_of.try_emplace(cluster.bank, &cluster);
  }
  const std::vector<int>& banks = mapping.near_banks();
  const std::size_t count = banks.size();
  std::vector<std::vector<double>> cost(count, std::vector<double>(count, kCostOfStaying));
  for (std::size_t from = 0; from < count; ++from) {
    for (std::size_t step = 1; step < count; ++step) {
      const std::size_t to = (from + step) % count;
      const double distance = first_cluster_of.at(banks[from])->distance[banks[to]];
      const double turn = static_cast<double>(step) / static_cast<double>(count);
      cost[from][to] =
          (prefer == Prefer::far_banks ? -distance : distance) + kCostOfFullTurn * turn;
    }
  }
  const std::vector<std::size_t> source_of = cheapest_assignment(cost);
  std::map<int, int> target_of;
  for (std::size_t to = 0; to < count; ++to) target_of[banks[source_of[to]]] = banks[to];
  return target_of;
}

}  // namespace

std::vector<int> pattern_banks(const Mapping& mapping, Pattern pattern) {
  std::vector<int> banks(mapping.clusters(), 0);
  if (pattern == Pattern::same_bank) return banks;
  for (int cluster = 0; cluster < mapping.clusters(); ++cluster) {
    banks[cluster] = mapping.bank_of(cluster);
  }
  if (pattern == Pattern::nearest) return banks;

  if (mapping.near_banks().size() < 2) return {};
  const Prefer prefer = pattern == Pattern::opposite ? Prefer::far_banks : Prefer::close_banks;
  const std::map<int, int> target_of = exchange_banks(mapping, prefer);
  for (int& bank : banks) bank = target_of.at(bank);
  return banks;
}

}  // namespace numagauge
