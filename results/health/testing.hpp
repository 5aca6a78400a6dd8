// Made-up servers, with or without a fault, for tests of the verdict on a machine.
#pragma once

#include <functional>

#include "results/health/health.hpp"
#include "results/testing.hpp"

namespace numagauge {

struct Server {
  // A factor by which a route is slower than on a sound machine, given its two nodes.
  using Slowness = std::function<double(int from, int to)>;

  std::string model = "A processor";
  int sockets = 2;
  int nodes_per_socket = 1;
  // Each socket also has a node of this kind without CPUs, so many times as slow as local memory.
  std::string tier = {};
  double tier_latency = 2.5;
  // The hops between two different sockets, and whether the firmware's distances tell them.
  std::function<int(int, int)> hops = [](int, int) { return 1; };
  bool firmware_tells_hops = true;
  Slowness latency = [](int, int) { return 1; };
  Slowness bandwidth = [](int, int) { return 1; };
  double scatter = 0.01;
  int repetitions = 9;

  int cpu_nodes() const { return sockets * nodes_per_socket; }
  int all_nodes() const { return cpu_nodes() + (tier.empty() ? 0 : sockets); }
  int socket_of(int node) const {
    return node < cpu_nodes() ? node / nodes_per_socket : node - cpu_nodes();
  }
  int hops_between(int from, int to) const {
    return socket_of(from) == socket_of(to) ? 0 : hops(socket_of(from), socket_of(to));
  }

  int firmware_distance(int from, int to) const {
    if (from == to) return 10;
    const int told_hops = firmware_tells_hops ? hops_between(from, to) : 1;
    return (hops_between(from, to) == 0 ? 12 : 11 + 10 * told_hops) + (to >= cpu_nodes() ? 4 : 0);
  }
  double latency_ns(int from, int to) const {
    const double to_node = to >= cpu_nodes() ? 90 * tier_latency : (from == to ? 90 : 99);
    return (to_node + 55 * hops_between(from, to)) * latency(from, to);
  }
  double gigabytes(int from, int to) const {
    return (to >= cpu_nodes() ? 30 : 100) / (1.0 + hops_between(from, to)) / bandwidth(from, to);
  }

  MappingRecord mapping() const {
    constexpr int kCores = 32;
    const int cores = kCores * cpu_nodes();
    MappingRecord record{.layout = "auto",
                         .machine = {model, sockets, cores, cores, cores, all_nodes(), all_nodes(),
                                     true, "", sockets, nodes_per_socket}};
    for (int node = 0; node < all_nodes(); ++node) {
      const bool has_cpus = node < cpu_nodes();
      record.banks.push_back(
          {node, node, has_cpus ? "DRAM" : tier, (has_cpus ? 128 : 16) * kGiB, socket_of(node)});
      if (!has_cpus) continue;
      ClusterRecord cluster{.id = node, .bank = node, .socket = socket_of(node)};
      for (int core = 0; core < kCores; ++core) cluster.cpus.push_back(kCores * node + core);
      for (int to = 0; to < all_nodes(); ++to)
        cluster.distances.push_back(firmware_distance(node, to));
      record.clusters.push_back(cluster);
    }
    return record;
  }

  // Both matrices and the peak, from these clusters.
  Run run_on(const MappingRecord& granted, std::uint64_t seed = 1) const {
    Random random(seed);
    Run made{.complete = true};
    made.context.repetitions = repetitions;
    made.context.mapping = granted;
    for (const Metric& measured : {metric::kLatency, metric::kBandwidth}) {
      const bool is_rate = measured.better == Better::higher;
      made.benchmarks.push_back({std::string(measured.name), "", measured, {}, {{}}});
      for (const ClusterRecord& cluster : granted.clusters) {
        for (const BankRecord& bank : granted.banks) {
          Coordinates axes{{"cluster", std::to_string(cluster.id)},
                           {"bank", std::to_string(bank.id)}};
          if (is_rate) axes.insert(axes.begin(), {{"scope", "matrix"}, {"operation", "read"}});
          const int from = granted.banks[cluster.bank].node;
          const double value = is_rate ? gigabytes(from, bank.node) : latency_ns(from, bank.node);
          add_case(made, axes, {measured.of(value)}, random, scatter);
        }
      }
    }
    add_case(made, {{"scope", "all"}, {"operation", "read"}},
             {metric::kBandwidth.of(100.0 * cpu_nodes()),
              metric::kBandwidthSocket.of(0, 100.0 * nodes_per_socket)},
             random, scatter);
    return made;
  }
  Run run(std::uint64_t seed = 1) const { return run_on(mapping(), seed); }
};

inline Health health_of(const Run& run) { return judge_machine(summarise(run)).value(); }

// "slow-bank 2; slow-link"
inline std::string kinds_of(const Health& health) {
  std::vector<std::string> kinds;
  for (const MachineFinding& finding : health.findings) {
    const std::string banks = finding.banks.empty() ? "" : " " + format_ids(finding.banks);
    kinds.push_back(kMachineFindingNames(finding.kind) + banks);
  }
  return join(kinds, "; ");
}

}  // namespace numagauge
