#include "topology/patterns.hpp"

#include <algorithm>
#include <limits>

namespace numagauge {
namespace {

// The Hungarian method: the row for each column, at the least total cost. Rows join one by one
// along a shortest augmenting path, which starts from a spare column.
std::vector<std::size_t> cheapest_assignment(const std::vector<std::vector<double>>& cost) {
  const std::size_t count = cost.size();
  const std::size_t none = count;
  std::vector<double> row_price(count);
  std::vector<double> column_price(count + 1);
  std::vector<std::size_t> row_of(count + 1, none);
  for (std::size_t row = 0; row < count; ++row) {
    std::vector<double> slack(count, std::numeric_limits<double>::infinity());
    std::vector<std::size_t> came_from(count);
    std::vector<bool> reached(count + 1);
    std::size_t column = count;
    for (row_of[column] = row; row_of[column] != none;) {
      reached[column] = true;
      std::size_t next = none;
      for (std::size_t other = 0; other < count; ++other) {
        if (reached[other]) continue;
        const double reduced =
            cost[row_of[column]][other] - row_price[row_of[column]] - column_price[other];
        if (reduced < slack[other])
          std::tie(slack[other], came_from[other]) = std::pair(reduced, column);
        if (next == none || slack[other] < slack[next]) next = other;
      }
      const double step = slack[next];
      for (std::size_t other = 0; other <= count; ++other) {
        if (reached[other]) row_price[row_of[other]] += step;
        (reached[other] ? column_price[other] : slack[other]) -= step;
      }
      column = next;
    }
    for (; column != count; column = came_from[column]) row_of[column] = row_of[came_from[column]];
  }
  row_of.pop_back();
  return row_of;
}

}  // namespace

std::vector<int> pattern_banks(const Mapping& mapping, Pattern pattern) {
  std::vector<int> banks;
  for (int cluster = 0; cluster < mapping.clusters(); ++cluster)
    banks.push_back(pattern == Pattern::same_bank ? 0 : mapping.bank_of(cluster));
  if (pattern == Pattern::nearest || pattern == Pattern::same_bank) return banks;
  const std::vector<int>& near = mapping.near_banks();
  const std::size_t count = near.size();
  if (count < 2) return {};

  // Clusters that share a bank move together.
  std::vector<std::vector<double>> cost(count);
  for (std::size_t from = 0; from < count; ++from) {
    const Cluster& cluster = mapping.cluster(
        static_cast<int>(std::find(banks.begin(), banks.end(), near[from]) - banks.begin()));
    for (std::size_t to = 0; to < count; ++to) {
      const double turn =
          static_cast<double>((to + count - from) % count) / static_cast<double>(count);
      const double distance = cluster.distance[near[to]] * (pattern == Pattern::opposite ? -1 : 1);
      cost[from].push_back(from == to ? 1e10 : distance + 1e-4 * turn);
    }
  }
  std::map<int, int> target;
  const std::vector<std::size_t> source = cheapest_assignment(cost);
  for (std::size_t to = 0; to < count; ++to) target[near[source[to]]] = near[to];
  for (int& bank : banks) bank = target[bank];
  return banks;
}

}  // namespace numagauge
