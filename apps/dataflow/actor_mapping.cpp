#include "apps/dataflow/actor_mapping.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "microbench/support/ping_pong.hpp"
#include "placement/pages/buffer.hpp"

namespace numagauge::dataflow {
namespace {

// The pairs to measure grow with the square of this. These take about half a second.
constexpr std::size_t kMostMeasuredCores = 32;
constexpr double kSecondsPerPair = 0.001;

Seating mesh_order(const Mapping& mapping, bool serpentine) {
  std::map<int, std::map<int, Seat>> mesh;  // by row and column
  for (int id = 0; id < mapping.clusters(); ++id) {
    const Cluster& cluster = mapping.cluster(id);
    for (std::size_t core = 0; core < cluster.cores.size(); ++core)
      mesh[cluster.cores[core].row][cluster.cores[core].column] = {cluster.cpus[core], id};
  }
  Seating cores;
  bool backwards = false;
  for (const auto& [number, row] : mesh) {
    for (const auto& [column, seat] : row) cores.push_back(seat);
    if (backwards) std::reverse(cores.end() - std::ssize(row), cores.end());
    if (serpentine) backwards = !backwards;
  }
  return cores;
}

// A layout that is larger than the machine has several cores on one CPU.
Seating distinct_cpus(const Mapping& mapping) {
  Seating cores;
  std::set<int> cpus;
  for (const Seat& seat : mapping.seat_all()) {
    if (cores.size() == kMostMeasuredCores) break;
    if (cpus.contains(seat.cpu)) continue;
    cpus.insert(seat.cpu);
    cores.push_back(seat);
  }
  return cores;
}

LatencyMatrix measure_latencies(const Mapping& mapping, const Seating& cores) {
  LatencyMatrix latency(cores.size(), std::vector<double>(cores.size()));
  for (std::size_t from = 0; from < cores.size(); ++from) {
    for (std::size_t to = 0; to < from; ++to) {
      Team pair(mapping, {cores[from], cores[to]}, Runtime::pthreads);
      const Buffer lines(4 * kKiB, PageKind::base);
      latency[from][to] = line_transfer_ns(pair, lines.bytes(), kSecondsPerPair);
      latency[to][from] = latency[from][to];
    }
  }
  return latency;
}

Seating latency_order(const Mapping& mapping, std::size_t actors) {
  const Seating cores = distinct_cpus(mapping);
  const LatencyMatrix latency = measure_latencies(mapping, cores);
  Seating chain;
  for (const int core : shortest_chain(latency, std::min(cores.size(), actors)))
    chain.push_back(cores[core]);
  return chain;
}

// The cost of the path through the first `length` cores of the order.
double chain_cost(const LatencyMatrix& latency, const std::vector<int>& order, std::size_t length) {
  double cost = 0;
  for (std::size_t step = 1; step < length; ++step) cost += latency[order[step - 1]][order[step]];
  return cost;
}

// All cores, going from `start` always to the nearest that is left.
std::vector<int> nearest_neighbour_order(const LatencyMatrix& latency, std::size_t start) {
  std::vector<int> order(latency.size());
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[0], order[start]);
  for (auto next = order.begin() + 1; next != order.end(); ++next) {
    const std::vector<double>& from_last = latency[*std::prev(next)];
    const auto nearest = std::min_element(
        next, order.end(), [&](int left, int right) { return from_last[left] < from_last[right]; });
    std::iter_swap(next, nearest);
  }
  return order;
}

// One round of 2-opt: reverses each stretch whose reversal shortens the path. False if none did.
bool reverse_stretches(const LatencyMatrix& latency, std::vector<int>& order, std::size_t length) {
  // A smaller gain may be rounding, and taking those could go on for ever.
  constexpr double kLeastGain = 1e-9;
  bool improved = false;
  for (auto first = order.begin(); first != order.end(); ++first) {
    for (auto last = first + 1; last != order.end(); ++last) {
      const double before = chain_cost(latency, order, length);
      std::reverse(first, last + 1);
      if (chain_cost(latency, order, length) < before - kLeastGain) {
        improved = true;
      } else {
        std::reverse(first, last + 1);
      }
    }
  }
  return improved;
}

}  // namespace

std::vector<int> shortest_chain(const LatencyMatrix& latency, std::size_t length) {
  std::vector<int> best;
  for (std::size_t start = 0; start < latency.size(); ++start) {
    std::vector<int> order = nearest_neighbour_order(latency, start);
    bool improved = true;
    while (improved) improved = reverse_stretches(latency, order, length);
    if (best.empty() || chain_cost(latency, order, length) < chain_cost(latency, best, length))
      best = order;
  }
  best.resize(length);
  return best;
}

Seating seat_actors(const Mapping& mapping, int actors, ActorMapping kind) {
  const auto count = static_cast<std::size_t>(actors);
  const Seating cores = kind == ActorMapping::automatic
                            ? latency_order(mapping, count)
                            : mesh_order(mapping, kind == ActorMapping::serpentine);
  const std::size_t cores_used = std::min(cores.size(), count);
  Seating seats;
  for (std::size_t actor = 0; actor < count; ++actor)
    seats.push_back(cores[actor * cores_used / count]);
  return seats;
}

}  // namespace numagauge::dataflow
