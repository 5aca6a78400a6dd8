// A mapping for scripts. docs/layouts.md lists the keys that only some machines have.
#include "base/json.hpp"
#include "topology/describe.hpp"

namespace numagauge {
namespace {

Json core_kinds_json(const Machine& machine) {
  Json kinds = Json::array();
  for (const CoreKind& kind : machine.core_kinds) {
    Json entry{{"cores", machine.count_cores(kind.cpus)}, {"cpus", kind.cpus}};
    if (!kind.type.empty()) entry["type"] = kind.type;
    if (kind.max_mhz > 0) entry["max_mhz"] = kind.max_mhz;
    kinds.push_back(entry);
  }
  return kinds;
}

Json machine_json(const Machine& machine) {
  Json json{{"model", machine.model},         {"sockets", machine.packages()},
            {"cores", machine.cores()},       {"all_cores", machine.all_cores},
            {"cpus", machine.cpus.size()},    {"nodes", machine.nodes.size()},
            {"all_nodes", machine.all_nodes}, {"distances_known", machine.distances_known}};
  json["vendor"] = machine.vendor;
  json["all_sockets"] = machine.all_packages;
  json["nodes_per_socket"] = machine.nodes_per_package;
  if (machine.core_kinds.size() > 1) json["core_kinds"] = core_kinds_json(machine);
  if (!machine.last_cache_known) json["last_cache_unreported"] = true;
  return json;
}

Json bank_json(const Mapping& mapping, int id) {
  const Node& node = mapping.machine().node(mapping.node_of_bank(id));
  Json json{{"id", id},
            {"node", node.id},
            {"kind", node.kind},
            {"bytes", node.size},
            {"socket", node.package}};
  if (node.side_cache > 0) json["side_cache_bytes"] = node.side_cache;
  return json;
}

Json cluster_json(const Mapping& mapping, int id) {
  const Cluster& cluster = mapping.cluster(id);
  const Position& corner = cluster.cores.front();
  std::vector<int> distances;
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    distances.push_back(mapping.host_distance(id, bank));
  }
  return {{"id", id},
          {"bank", cluster.bank},
          {"cpus", cluster.cpus},
          {"steal_order", mapping.steal_order(id)},
          {"siblings", mapping.siblings(id)},
          {"socket", mapping.machine().cpu(cluster.cpus.front()).package},
          {"distances", distances},
          {"position", {corner.row, corner.column}}};
}

}  // namespace

std::string mapping_json(const Mapping& mapping, int indent) {
  Json banks = Json::array();
  for (int id = 0; id < mapping.banks(); ++id) banks.push_back(bank_json(mapping, id));
  Json clusters = Json::array();
  for (int id = 0; id < mapping.clusters(); ++id) clusters.push_back(cluster_json(mapping, id));
  const Json whole{{"layout", mapping.layout().name},
                   {"fidelity", kFidelityNames(mapping.fidelity())},
                   {"channels", mapping.layout().channels},
                   {"scratchpad_bytes", mapping.layout().scratchpad},
                   {"machine", machine_json(mapping.machine())},
                   {"banks", banks},
                   {"clusters", clusters}};
  return dump(whole, indent);
}

}  // namespace numagauge
