#include "results/health/mode.hpp"

#include <algorithm>

namespace numagauge::diagnosis {
namespace {

constexpr int kMostAmdNodes = 4;

bool mentions(const std::string& model, std::string_view word) {
  return lower_case(model).find(word) != std::string::npos;
}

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

// MLC does not name the processor.
std::string mode_of_either_maker(int nodes) {
  const std::string count = count_of(nodes, "node") + " a socket";
  if (nodes > kMostAmdNodes) return count;
  if (nodes == 3) return count + " (SNC3 on a Xeon)";
  return fmt::format("{} ({} on an EPYC, {} on a Xeon)", count, amd_mode(nodes),
                     intel_mode("", nodes));
}

}  // namespace

std::optional<int> nodes_per_socket(const Survey& survey) {
  const MappingRecord& mapping = survey.context.mapping;
  if (mapping.machine.nodes_per_socket > 0) return mapping.machine.nodes_per_socket;
  // Older run folders do not state it.
  if (!survey.sees_all_nodes() || mapping.machine.sockets == 0 || mapping.machine.nodes == 0)
    return std::nullopt;
  if (mapping.machine.all_nodes == 1) return mapping.machine.sockets > 1 ? 0 : 1;
  const int socket = mapping.clusters.front().socket;
  auto nodes = std::ranges::count_if(survey.nodes, [&](const auto& entry) {
    return entry.second.socket == socket && entry.second.kind == "DRAM";
  });
  // This layout has a cluster for each node with CPUs, also for one without memory.
  if (mapping.layout == "auto")
    nodes = std::max(nodes, std::ranges::count(mapping.clusters, socket, &ClusterRecord::socket));
  if (nodes == 0) return std::nullopt;
  return static_cast<int>(nodes);
}

std::string mode_name(const Survey& survey) {
  const std::optional<int> nodes = nodes_per_socket(survey);
  const MachineRecord& machine = survey.context.mapping.machine;
  // A guest with one node may lie in a part of a host that is in any mode.
  if (!nodes || (survey.is_virtual() && machine.all_nodes == 1)) return "";
  const std::string& model = machine.model;
  if (mentions(model, "epyc") && !is_first_epyc(model)) return amd_mode(*nodes);
  if (*nodes == 0) return "node interleaving";
  if (mentions(model, "xeon")) return intel_mode(model, *nodes);
  if (model == kUnnamedProcessor) return mode_of_either_maker(*nodes);
  return count_of(*nodes, "node") + " a socket";
}

}  // namespace numagauge::diagnosis
