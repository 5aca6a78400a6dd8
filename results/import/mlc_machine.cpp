#include "results/import/mlc_machine.hpp"

#include <algorithm>
#include <set>

#include "results/health/mode.hpp"
#include "results/import/mlc_traffic.hpp"

namespace numagauge::mlc {
namespace {

// Neighbouring nodes of one socket have been seen at up to 1.23 times the local latency, and nodes
// of different sockets from 1.3.
constexpr double kMostLatencyWithinSocket = 1.28;
// Within a socket, reads from the next node are about as fast as local ones. Across sockets they
// have been seen at up to 0.86 of that.
constexpr double kLeastBandwidthWithinSocket = 0.9;
// MLC does not print the firmware's distances, so these stand for them.
constexpr int kLocalDistance = 10;
constexpr int kRemoteDistance = 20;

struct Nodes {
  std::set<int> with_cpus;
  std::set<int> with_memory;

  bool operator==(const Nodes&) const = default;
};

Nodes nodes_of(const Grid& grid) {
  Nodes nodes;
  for (const auto& [row, cells] : grid.rows) {
    for (const auto& [column, value] : cells) {
      nodes.with_cpus.insert(row);
      nodes.with_memory.insert(column);
    }
  }
  return nodes;
}

// Null if there is none.
const Grid* grid_of(const std::vector<Test>& tests, Test::Kind kind, bool (*suits)(const Test&)) {
  for (const Test& test : tests) {
    if (test.kind == kind && !test.grids.empty() && suits(test)) return &test.grids.begin()->second;
  }
  return nullptr;
}

bool always(const Test& /*test*/) { return true; }

// The matrix that tells most about the nodes. Null if there is none.
const Grid* main_grid(const std::vector<Test>& tests) {
  using enum Test::Kind;
  for (const Test::Kind kind : {latency_matrix, bandwidth_matrix, cache_to_cache}) {
    if (const Grid* grid = grid_of(tests, kind, always)) return grid;
  }
  return nullptr;
}

// The sum of the cells between two nodes over that of their local cells, if all four are there.
std::optional<double> across_over_local(const Grid& grid, int first, int second) {
  double across = 0;
  double local = 0;
  for (const int row : {first, second}) {
    for (const int column : {first, second}) {
      if (!grid.rows.contains(row) || !grid.rows.at(row).contains(column)) return std::nullopt;
      double& sum = row == column ? local : across;
      sum += grid.rows.at(row).at(column);
    }
  }
  return across / local;
}

// The socket of each node with CPUs, and how that is known.
struct Sockets {
  std::map<int, int> of_node;
  std::string source;  // empty if nothing tells, and each node is given a socket of its own

  int count() const {
    int sockets = 0;
    for (const auto& [node, socket] : of_node) sockets = std::max(sockets, socket + 1);
    return sockets;
  }
};

// Most firmware numbers the nodes socket by socket.
Sockets dealt_in_order(const std::set<int>& nodes, std::size_t sockets, const std::string& source) {
  Sockets dealt{.source = source};
  std::size_t index = 0;
  for (const int node : nodes) {
    dealt.of_node[node] = static_cast<int>(index * sockets / nodes.size());
    ++index;
  }
  return dealt;
}

// A node joins the socket of the first earlier node that it is near to. So a row of dies comes out
// as one socket, although its ends are far apart.
Sockets grouped(const std::set<int>& nodes, const auto& are_near) {
  Sockets sockets{.source = diagnosis::kSocketsInferred};

  for (const int node : nodes) {
    const auto neighbour = std::ranges::find_if(
        sockets.of_node, [&](const auto& earlier) { return are_near(earlier.first, node); });
    const int socket = neighbour == sockets.of_node.end() ? sockets.count() : neighbour->second;
    sockets.of_node[node] = socket;
  }
  return sockets;
}

Sockets infer_sockets(const std::vector<Test>& tests, const std::set<int>& nodes) {
  const Grid* main = main_grid(tests);
  if (main != nullptr && main->of_sockets)
    return dealt_in_order(nodes, nodes.size(), "MLC's headings");
  if (const Grid* latency = grid_of(tests, Test::Kind::latency_matrix, is_usual)) {
    return grouped(nodes, [&](int first, int second) {
      const std::optional<double> ratio = across_over_local(*latency, first, second);
      return ratio && *ratio < kMostLatencyWithinSocket;
    });
  }
  const auto of_reads = [](const Test& test) {
    return is_usual(test) && traffic_of(test).only_reads();
  };
  if (const Grid* bandwidth = grid_of(tests, Test::Kind::bandwidth_matrix, of_reads)) {
    return grouped(nodes, [&](int first, int second) {
      return across_over_local(*bandwidth, first, second) > kLeastBandwidthWithinSocket;
    });
  }
  return dealt_in_order(nodes, nodes.size(), "");
}

// Some firmware numbers the nodes of two sockets in turn, so the matrices' grouping stands wherever
// it agrees with the number that the user gave.
Sockets find_sockets(const std::vector<Test>& tests, const std::set<int>& nodes, int given) {
  Sockets inferred = infer_sockets(tests, nodes);
  if (given == 0) return inferred;
  if (nodes.size() > 1 && nodes.size() % given != 0) {
    throw InputError("its {} with CPUs cannot lie evenly on {}; correct --sockets",
                     count_of(nodes.size(), "node"), count_of(given, "socket"));
  }
  if (inferred.count() != given) return dealt_in_order(nodes, given, "--sockets");
  inferred.source = "--sockets";
  return inferred;
}

void add_banks(const Nodes& nodes, const Sockets& sockets, MappingRecord& mapping) {
  for (const int node : nodes.with_memory) {
    const bool has_cpus = nodes.with_cpus.contains(node);
    mapping.banks.push_back({.id = static_cast<int>(mapping.banks.size()),
                             .node = node,
                             .kind = has_cpus ? "DRAM" : "unknown",
                             .socket = has_cpus ? sockets.of_node.at(node) : -1});
  }
}

// A cluster without memory of its own gets the first bank, at a remote distance.
void add_clusters(const Nodes& nodes, const Sockets& sockets, MappingRecord& mapping) {
  for (const int node : nodes.with_cpus) {
    const auto id = static_cast<int>(mapping.clusters.size());
    ClusterRecord cluster{.id = id, .socket = sockets.of_node.at(node), .position = {0, id}};
    for (const BankRecord& bank : mapping.banks) {
      cluster.distances.push_back(bank.node == node ? kLocalDistance : kRemoteDistance);
      if (bank.node == node) cluster.bank = bank.id;
    }
    mapping.clusters.push_back(cluster);
  }
}

}  // namespace

bool agree_on_nodes(const std::vector<Test>& tests) {
  const Grid* main = main_grid(tests);
  if (main == nullptr) return true;
  const Nodes nodes = nodes_of(*main);
  for (const Test& test : tests) {
    for (const auto& [name, grid] : test.grids) {
      const Nodes own = nodes_of(grid);
      // Both sides of a transfer between caches are CPUs.
      const bool fits = test.kind == Test::Kind::cache_to_cache
                            ? std::ranges::includes(nodes.with_cpus, own.with_cpus)
                            : own == nodes;
      if (!fits) return false;
    }
  }
  return true;
}

std::vector<int> describe_machine(const std::vector<Test>& tests, const KnownFacts& facts,
                                  Context& context) {
  const Grid* main = main_grid(tests);
  const Nodes nodes = main == nullptr ? Nodes{{0}, {0}} : nodes_of(*main);
  const Sockets sockets = find_sockets(tests, nodes.with_cpus, facts.sockets);
  MappingRecord& mapping = context.mapping;
  mapping.layout = "imported";
  add_banks(nodes, sockets, mapping);
  add_clusters(nodes, sockets, mapping);

  MachineRecord& machine = mapping.machine;
  machine.model = facts.processor.empty() ? diagnosis::kUnnamedProcessor : facts.processor;
  // Without a matrix, the one bank only stands for however many nodes there are.
  if (main != nullptr) machine.nodes = static_cast<int>(mapping.banks.size());
  machine.all_nodes = machine.nodes;
  if (!sockets.source.empty()) {
    machine.sockets = std::max(sockets.count(), facts.sockets);
    context.settings[diagnosis::kSocketSource] = sockets.source;
  }
  machine.all_sockets = machine.sockets;
  context.memory = facts.memory;
  return {nodes.with_cpus.begin(), nodes.with_cpus.end()};
}

}  // namespace numagauge::mlc
