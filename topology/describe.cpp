#include "topology/describe.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/json.hpp"
#include "base/table.hpp"

namespace numagauge {
namespace {

constexpr std::size_t kPageWidth = 100;

std::string fidelity_reason(const Mapping& mapping) {
  const std::vector<int> cpus = cpus_of(mapping.seat_all());
  switch (mapping.fidelity()) {
    case Fidelity::exact:
      return "every cluster has a NUMA node, and every core a physical core, to itself";
    case Fidelity::shared_banks:
      return fmt::format(
          "{} and {} lie on {}, so some banks that the layout calls remote are local",
          count_of(mapping.clusters(), "cluster"), count_of(mapping.banks(), "bank"),
          count_of(mapping.near_nodes().size(), "NUMA node"));
    case Fidelity::oversubscribed:
      break;
  }
  return fmt::format(
      "the layout's {} cores run on {} ({}), so times show that sharing and not the chip",
      cpus.size(), count_of(mapping.machine().count_cores(cpus), "physical core"),
      count_of(std::set<int>(cpus.begin(), cpus.end()).size(), "CPU"));
}

std::string describe_bank(const Mapping& mapping, int bank) {
  const Node& node = mapping.machine().node(mapping.node_of_bank(bank));
  std::vector<std::string> facts{fmt::format("bank {}: node {}", bank, node.id)};
  if (node.size != 0) facts.push_back(format_size(node.size));
  if (node.kind != "unknown") facts.push_back(node.kind);
  return join(facts);
}

// A long list goes on over several lines, so that it cannot widen every box.
void add_list(std::vector<std::string>& lines, std::string line, const std::vector<int>& ids) {
  constexpr std::size_t kLongest = 40;
  if (ids.empty()) return;
  for (const std::string& run : split(format_ids(ids), ',')) {
    if (line.size() + run.size() > kLongest) lines.push_back(std::exchange(line, "  "));
    line += run + ",";
  }
  line.pop_back();
  lines.push_back(line);
}

std::vector<std::string> box_lines(const Mapping& mapping, int id) {
  constexpr std::size_t kVictimsShown = 7;
  const Cluster& cluster = mapping.cluster(id);
  std::vector<std::string> lines{
      fmt::format("cluster {}: {}", id, count_of(cluster.cores.size(), "core"))};
  add_list(lines, "CPUs ", cluster.cpus);
  add_list(lines, "SMT siblings ", mapping.siblings(id));
  lines.push_back(describe_bank(mapping, cluster.bank));
  std::vector<int> victims = mapping.steal_order(id);
  const bool cut = victims.size() > kVictimsShown;
  if (cut) victims.resize(kVictimsShown);
  if (!victims.empty())
    lines.push_back(fmt::format("steals from {}{}", fmt::join(victims, " "), cut ? " ..." : ""));
  return lines;
}

// Boxes stand as in the mesh, as far as the page is wide.
std::string draw_clusters(const Mapping& mapping) {
  std::vector<std::vector<std::string>> boxes;
  std::size_t width = 0;
  std::size_t in_top_row = 0;
  for (int id = 0; id < mapping.clusters(); ++id) {
    boxes.push_back(box_lines(mapping, id));
    for (const std::string& line : boxes.back()) width = std::max(width, line.size());
    if (mapping.cluster(id).cores.front().row == mapping.cluster(0).cores.front().row) ++in_top_row;
  }
  const std::size_t across = std::clamp<std::size_t>(kPageWidth / (width + 3), 1, in_top_row);
  const auto rule = [&](std::size_t count) {
    return fmt::format("  +{}+\n",
                       join(std::vector<std::string>(count, std::string(width + 2, '-')), "+"));
  };
  std::string text = rule(across);
  for (std::size_t first = 0; first < boxes.size(); first += across) {
    const std::size_t last = std::min(first + across, boxes.size());
    std::size_t height = 0;
    for (std::size_t box = first; box < last; ++box) height = std::max(height, boxes[box].size());
    for (std::size_t line = 0; line < height; ++line) {
      text += "  |";
      for (std::size_t box = first; box < last; ++box) {
        text += fmt::format(" {:<{}} |", line < boxes[box].size() ? boxes[box][line] : "", width);
      }
      text += '\n';
    }
    text += rule(last - first);
  }
  return text;
}

// Clusters and banks that share a node have the same distances, so each node is shown once.
std::string draw_distances(const Mapping& mapping) {
  std::map<int, std::vector<int>> by_domain;
  for (int id = 0; id < mapping.clusters(); ++id) {
    by_domain[mapping.machine().cpu(mapping.cluster(id).cpus.front()).domain].push_back(id);
  }
  std::map<int, std::vector<int>> by_node;
  for (int bank = 0; bank < mapping.banks(); ++bank)
    by_node[mapping.node_of_bank(bank)].push_back(bank);
  std::set<std::vector<int>> rows;
  std::set<std::vector<int>> columns;
  for (const auto& [domain, ids] : by_domain) rows.insert(ids);
  for (const auto& [node, ids] : by_node) columns.insert(ids);

  Table table{{"cluster \\ bank"}, {}};
  for (const auto& banks : columns) table.header.push_back(format_ids(banks));
  for (const auto& clusters : rows) {
    auto& row = table.rows.emplace_back(Table::Row{format_ids(clusters)});
    for (const auto& banks : columns)
      row.push_back(std::to_string(mapping.host_distance(clusters.front(), banks.front())));
  }
  return fmt::format("Distances, {} (10 is local):\n{}",
                     mapping.machine().distances_known ? "as the firmware gives them"
                                                       : "assumed, as the firmware gives none",
                     table.text());
}

}  // namespace

std::string describe_machine(const Machine& machine) {
  const std::string cores =
      machine.cores() < machine.all_cores
          ? fmt::format("granted {} of {} cores", machine.cores(), machine.all_cores)
          : count_of(machine.cores(), "core");
  return fmt::format("{}: {}, {}, {}, {}", machine.model, count_of(machine.packages(), "socket"),
                     cores, count_of(machine.cpus.size(), "CPU"),
                     count_of(machine.nodes.size(), "memory node"));
}

std::string describe_layout(const Mapping& mapping) {
  return fmt::format("layout {}: {}, {}, {}; fidelity {}", mapping.layout().name,
                     count_of(mapping.clusters(), "cluster"),
                     count_of(mapping.layout().cores(), "core"), count_of(mapping.banks(), "bank"),
                     kFidelityNames(mapping.fidelity()));
}

std::string draw_mapping(const Mapping& mapping) {
  const Layout& layout = mapping.layout();
  std::string text =
      fmt::format("{}\n{}\n", describe_machine(mapping.machine()), describe_layout(mapping));
  if (!layout.description.empty()) {
    text +=
        fmt::format("  {}{}\n", layout.description, layout.inferred ? " (geometry inferred)" : "");
  }
  text += fmt::format("  {}, {} of scratchpad a core\n\n{}", count_of(layout.channels, "channel"),
                      format_size(layout.scratchpad), draw_clusters(mapping));
  const std::vector<int>& near = mapping.near_banks();
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    if (!std::binary_search(near.begin(), near.end(), bank)) {
      text += fmt::format("  {} (no cluster's nearest)\n", describe_bank(mapping, bank));
    }
  }
  return fmt::format("{}\n{}\n{}\n", text, draw_distances(mapping),
                     wrap(fmt::format("Fidelity {}: {}.", kFidelityNames(mapping.fidelity()),
                                      fidelity_reason(mapping))));
}

std::string mapping_json(const Mapping& mapping, int indent) {
  const Machine& machine = mapping.machine();
  Json banks = Json::array();
  for (int id = 0; id < mapping.banks(); ++id) {
    const Node& node = machine.node(mapping.node_of_bank(id));
    banks.push_back({{"id", id},
                     {"node", node.id},
                     {"kind", node.kind},
                     {"bytes", node.size},
                     {"socket", node.package}});
  }
  Json clusters = Json::array();
  for (int id = 0; id < mapping.clusters(); ++id) {
    const Cluster& cluster = mapping.cluster(id);
    std::vector<int> distances(mapping.banks());
    for (int bank = 0; bank < mapping.banks(); ++bank)
      distances[bank] = mapping.host_distance(id, bank);
    clusters.push_back({{"id", id},
                        {"bank", cluster.bank},
                        {"cpus", cluster.cpus},
                        {"steal_order", mapping.steal_order(id)},
                        {"siblings", mapping.siblings(id)},
                        {"socket", machine.cpu(cluster.cpus.front()).package},
                        {"distances", distances},
                        {"position", {cluster.cores.front().row, cluster.cores.front().column}}});
  }
  const Json whole{{"layout", mapping.layout().name},
                   {"fidelity", kFidelityNames(mapping.fidelity())},
                   {"channels", mapping.layout().channels},
                   {"scratchpad_bytes", mapping.layout().scratchpad},
                   {"machine",
                    {{"model", machine.model},
                     {"sockets", machine.packages()},
                     {"cores", machine.cores()},
                     {"all_cores", machine.all_cores},
                     {"cpus", machine.cpus.size()},
                     {"nodes", machine.nodes.size()},
                     {"all_nodes", machine.all_nodes},
                     {"distances_known", machine.distances_known}}},
                   {"banks", banks},
                   {"clusters", clusters}};
  return dump(whole, indent);
}

}  // namespace numagauge
