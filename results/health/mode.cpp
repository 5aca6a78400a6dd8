#include "results/health/mode.hpp"

#include <algorithm>

namespace numagauge::diagnosis {
namespace {

constexpr int kMostAmdNodes = 4;

// The first EPYC, whose numbers are 7xx1, has four dies with a node each, and no such setting.
bool is_first_epyc(const std::string& model) {
  return std::ranges::any_of(split(model, ' '), [](const std::string& word) {
    return word.size() >= 4 && word[0] == '7' && word[3] == '1';
  });
}

std::string amd_mode(int nodes) {
  return nodes > kMostAmdNodes ? "L3 cache as NUMA domain" : fmt::format("NPS{}", nodes);
}

std::string intel_mode(const std::string& model, int nodes) {
  // The E5 and E7 came before Sub-NUMA Clustering had that name.
  if (mentions(model, "e5-") || mentions(model, "e7-"))
    return nodes == 1 ? "Cluster-on-Die off" : "Cluster-on-Die";
  return nodes == 1 ? "SNC off" : fmt::format("SNC{}", nodes);
}

// MLC does not name the processor. Only a Xeon has three nodes in a socket.
std::string mode_of_either_maker(int nodes) {
  if (nodes == 3) return intel_mode("", nodes);
  return fmt::format("{} or {}", amd_mode(nodes), intel_mode("", nodes));
}

// Imported and older runs do not state it.
std::optional<int> count_nodes_per_socket(const Survey& survey) {
  const MachineRecord& machine = survey.context.mapping.machine;
  if (!survey.sees_all_nodes() || !survey.sees_all_cores() || machine.nodes == 0)
    return std::nullopt;
  std::map<int, int> by_socket;
  for (const auto& [id, node] : survey.nodes) {
    if (node.is_ordinary) ++by_socket[node.socket];
  }
  if (by_socket.empty() || std::ssize(by_socket) != machine.sockets) return std::nullopt;
  const int nodes = by_socket.begin()->second;
  const auto has_as_many = [&](const auto& entry) { return entry.second == nodes; };
  if (!std::ranges::all_of(by_socket, has_as_many)) return std::nullopt;
  return nodes;
}

}  // namespace

std::optional<int> nodes_per_socket(const Survey& survey) {
  const int recorded = survey.context.mapping.machine.nodes_per_socket;
  if (recorded > 0) return recorded;
  if (survey.has_one_node_on_many_sockets()) return 0;
  return count_nodes_per_socket(survey);
}

std::string mode_name(const Survey& survey) {
  const std::optional<int> nodes = nodes_per_socket(survey);
  const MachineRecord& machine = survey.context.mapping.machine;
  // A guest with one node may lie in a part of a host that is in any mode.
  if (!nodes || (survey.is_virtual() && machine.all_nodes == 1)) return "";
  const std::string& model = machine.model;
  const bool has_nps = mentions(model, "epyc") || mentions(model, "threadripper pro");
  if (has_nps && !is_first_epyc(model)) return amd_mode(*nodes);
  if (*nodes == 0) return "node interleaving";
  const bool is_split_intel = machine.vendor == "GenuineIntel" && *nodes > 1;
  if (mentions(model, "xeon") || is_split_intel) return intel_mode(model, *nodes);
  if (model == kUnnamedProcessor && *nodes <= kMostAmdNodes) return mode_of_either_maker(*nodes);
  return count_of(*nodes, "node") + " a socket";
}

}  // namespace numagauge::diagnosis
