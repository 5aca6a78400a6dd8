#include "apps/dataflow/actor_mapping.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "microbench/support/ping_pong.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge::dataflow {
namespace {

Seating shared_out(const Seating& cores, std::size_t actors) {
  Seating seats;
  for (std::size_t actor = 0; actor < actors; ++actor)
    seats.push_back(cores[actor * std::min(cores.size(), actors) / actors]);
  return seats;
}

}  // namespace

Seating mesh_seats(const Mapping& mapping, int actors, bool serpentine) {
  std::map<int, std::map<int, Seat>> rows;
  for (int id = 0; id < mapping.clusters(); ++id) {
    const Cluster& cluster = mapping.cluster(id);
    for (std::size_t core = 0; core < cluster.cores.size(); ++core)
      rows[cluster.cores[core].row][cluster.cores[core].column] = {cluster.cpus[core], id};
  }
  Seating cores;
  bool backwards = false;
  for (const auto& [number, row] : rows) {
    for (const auto& [column, seat] : row) cores.push_back(seat);
    if (std::exchange(backwards, serpentine && !backwards))
      std::reverse(cores.end() - std::ssize(row), cores.end());
  }
  return shared_out(cores, actors);
}

std::vector<int> shortest_chain(const std::vector<std::vector<double>>& latency,
                                std::size_t length) {
  const auto cost = [&](const std::vector<int>& order) {
    double sum = 0;
    for (std::size_t step = 1; step < length; ++step) sum += latency[order[step - 1]][order[step]];
    return sum;
  };
  // From each start to the nearest that is left, then reversing stretches while that helps.
  std::vector<int> best;
  for (std::size_t start = 0; start < latency.size(); ++start) {
    std::vector<int> order(latency.size());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[0], order[start]);
    for (auto next = order.begin() + 1; next != order.end(); ++next) {
      std::iter_swap(next, std::min_element(next, order.end(), [&](int a, int b) {
                       return latency[next[-1]][a] < latency[next[-1]][b];
                     }));
    }
    for (bool better = true; std::exchange(better, false);) {
      for (auto first = order.begin(); first != order.end(); ++first) {
        for (auto last = first + 1; last != order.end(); ++last) {
          const auto end = last + 1;
          const double before = cost(order);
          std::reverse(first, end);
          cost(order) < before - 1e-9 ? void(better = true) : std::reverse(first, end);
        }
      }
    }
    if (best.empty() || cost(order) < cost(best)) best = order;
  }
  best.resize(length);
  return best;
}

Seating measured_seats(const Mapping& mapping, int actors) {
  constexpr std::size_t kMostCandidates = 32;
  Seating cores = mapping.seat_all();
  std::set<int> cpus;
  std::erase_if(cores, [&](const Seat& seat) {
    return cpus.size() == kMostCandidates || !cpus.insert(seat.cpu).second;
  });
  std::vector<std::vector<double>> latency(cores.size(), std::vector<double>(cores.size()));
  for (std::size_t a = 0; a < cores.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      Team pair(mapping, {cores[a], cores[b]}, Runtime::pthreads);
      latency[a][b] = latency[b][a] =
          line_transfer_ns(pair, Buffer(4 * kKiB, PageKind::base).bytes(), 0.001);
    }
  }
  Seating chain;
  for (const int core : shortest_chain(latency, std::min<std::size_t>(cores.size(), actors)))
    chain.push_back(cores[core]);
  return shared_out(chain, actors);
}

}  // namespace numagauge::dataflow
