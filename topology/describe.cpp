// A mapping for people.
#include "topology/describe.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/table.hpp"

namespace numagauge {
namespace {

// The lines of text within one cluster's frame.
using Box = std::vector<std::string>;

std::string fidelity_reason(const Mapping& mapping) {
  if (mapping.fidelity() == Fidelity::exact) {
    return "every cluster has a NUMA node, and every core a physical core, to itself";
  }
  if (mapping.fidelity() == Fidelity::shared_banks) {
    return fmt::format("{} and {} lie on {}, so some banks that the layout calls remote are local",
                       count_of(mapping.clusters(), "cluster"), count_of(mapping.banks(), "bank"),
                       count_of(mapping.near_nodes().size(), "NUMA node"));
  }
  const std::vector<int> cpus = cpus_of(mapping.seat_all());
  const std::set<int> distinct_cpus(cpus.begin(), cpus.end());
  return fmt::format(
      "the layout's {} cores run on {} ({}), so times show that sharing and not the chip",
      cpus.size(), count_of(mapping.machine().count_cores(cpus), "physical core"),
      count_of(distinct_cpus.size(), "CPU"));
}

std::string describe_bank(const Mapping& mapping, int bank) {
  const Node& node = mapping.machine().node(mapping.node_of_bank(bank));
  std::vector<std::string> facts{fmt::format("bank {}: node {}", bank, node.id)};
  if (node.size != 0) facts.push_back(format_size(node.size));
  if (node.kind != "unknown") facts.push_back(node.kind);
  return join(facts);
}

// A long list goes on over several lines, so that it cannot widen every box.
void add_id_list(Box& box, const std::string& label, const std::vector<int>& ids) {
  constexpr std::size_t kLongestLine = 40;
  if (ids.empty()) return;
  std::string line = label;
  for (const std::string& range : split(format_ids(ids), ',')) {
    if (line.size() + range.size() > kLongestLine) {
      box.push_back(line);
      line = "  ";
    }
    line += range + ",";
  }
  line.pop_back();
  box.push_back(line);
}

void add_steal_order(Box& box, std::vector<int> victims) {
  constexpr std::size_t kMostShown = 7;
  if (victims.empty()) return;
  const bool too_many = victims.size() > kMostShown;
  if (too_many) victims.resize(kMostShown);
  box.push_back(fmt::format("steals from {}{}", fmt::join(victims, " "), too_many ? " ..." : ""));
}

Box cluster_box(const Mapping& mapping, int id) {
  const Cluster& cluster = mapping.cluster(id);
  Box box{fmt::format("cluster {}: {}", id, count_of(cluster.cores.size(), "core"))};
  add_id_list(box, "CPUs ", cluster.cpus);
  add_id_list(box, "SMT siblings ", mapping.siblings(id));
  box.push_back(describe_bank(mapping, cluster.bank));
  add_steal_order(box, mapping.steal_order(id));
  return box;
}

std::string draw_rule(std::size_t boxes, std::size_t text_width) {
  std::string rule = "  +";
  for (std::size_t box = 0; box < boxes; ++box) rule += "-" + std::string(text_width, '-') + "-+";
  return rule + '\n';
}

std::string draw_side_by_side(std::span<const Box> boxes, std::size_t text_width) {
  std::size_t height = 0;
  for (const Box& box : boxes) height = std::max(height, box.size());
  std::string text;
  for (std::size_t line = 0; line < height; ++line) {
    text += "  |";
    for (const Box& box : boxes) {
      text += fmt::format(" {:<{}} |", line < box.size() ? box[line] : "", text_width);
    }
    text += '\n';
  }
  return text + draw_rule(boxes.size(), text_width);
}

// The boxes stand as the clusters do in the mesh, as far as the page is wide.
std::string draw_clusters(const Mapping& mapping) {
  constexpr std::size_t kPageWidth = 100;
  constexpr std::size_t kFrameWidth = 3;  // a bar, and a space on either side of the text
  const int top_row = mapping.cluster(0).cores.front().row;
  std::vector<Box> boxes;
  std::size_t text_width = 0;
  std::size_t mesh_width = 0;
  for (int id = 0; id < mapping.clusters(); ++id) {
    boxes.push_back(cluster_box(mapping, id));
    for (const std::string& line : boxes.back()) text_width = std::max(text_width, line.size());
    if (mapping.cluster(id).cores.front().row == top_row) ++mesh_width;
  }
  const std::size_t fit_on_page = kPageWidth / (text_width + kFrameWidth);
  const std::size_t across = std::clamp<std::size_t>(fit_on_page, 1, mesh_width);
  std::string text = draw_rule(across, text_width);
  for (std::size_t first = 0; first < boxes.size(); first += across) {
    const std::size_t count = std::min(across, boxes.size() - first);
    text += draw_side_by_side(std::span(boxes).subspan(first, count), text_width);
  }
  return text;
}

std::string list_lone_banks(const Mapping& mapping) {
  const std::vector<int>& near = mapping.near_banks();
  std::string text;
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    if (std::binary_search(near.begin(), near.end(), bank)) continue;
    text += fmt::format("  {} (no cluster's nearest)\n", describe_bank(mapping, bank));
  }
  return text;
}

std::set<std::vector<int>> by_first_id(const std::map<int, std::vector<int>>& groups) {
  std::set<std::vector<int>> ordered;
  for (const auto& [key, ids] : groups) ordered.insert(ids);
  return ordered;
}

// Clusters and banks that share a node have the same distances, so they share a row or a column.
std::string draw_distances(const Mapping& mapping) {
  const Machine& machine = mapping.machine();
  std::map<int, std::vector<int>> clusters_of_domain;
  for (int id = 0; id < mapping.clusters(); ++id) {
    const Cpu& first_cpu = machine.cpu(mapping.cluster(id).cpus.front());
    clusters_of_domain[first_cpu.domain].push_back(id);
  }
  std::map<int, std::vector<int>> banks_of_node;
  for (int bank = 0; bank < mapping.banks(); ++bank) {
    banks_of_node[mapping.node_of_bank(bank)].push_back(bank);
  }

  const std::set<std::vector<int>> columns = by_first_id(banks_of_node);
  Table table{{"cluster \\ bank"}, {}};
  for (const auto& banks : columns) table.header.push_back(format_ids(banks));
  for (const auto& clusters : by_first_id(clusters_of_domain)) {
    Table::Row row{format_ids(clusters)};
    for (const auto& banks : columns) {
      row.push_back(std::to_string(mapping.host_distance(clusters.front(), banks.front())));
    }
    table.rows.push_back(row);
  }
  const std::string_view source = machine.distances_known ? "as the firmware gives them"
                                                          : "assumed, as the firmware gives none";
  return fmt::format("Distances, {} (10 is local):\n{}", source, table.text());
}

std::string paragraph(const std::string& sentences) { return "\n" + wrap(sentences) + "\n"; }

std::string note_core_kinds(const Machine& machine) {
  if (machine.core_kinds.size() < 2) return "";
  std::string text = paragraph(fmt::format(
      "This hybrid processor has {} kinds of core, fastest first. Work that is split evenly waits "
      "for the slowest; to measure one kind, run under taskset -c with its CPUs.",
      machine.core_kinds.size()));
  for (const CoreKind& kind : machine.core_kinds) {
    std::vector<std::string> facts{count_of(machine.count_cores(kind.cpus), "core")};
    if (!kind.type.empty()) facts.push_back(kind.type);
    if (kind.max_mhz > 0) facts.push_back(fmt::format("up to {} MHz", kind.max_mhz));
    text += fmt::format("  CPUs {}: {}\n", format_ids(kind.cpus), join(facts));
  }
  return text;
}

std::string note_side_caches(const Machine& machine) {
  std::map<Bytes, std::vector<int>> nodes_by_size;
  for (const Node& node : machine.nodes) {
    if (node.side_cache > 0) nodes_by_size[node.side_cache].push_back(node.id);
  }
  if (nodes_by_size.empty()) return "";
  std::string text = paragraph(
      "Some memory lies behind a memory-side cache. A set that fits such a cache measures the "
      "cache, and not the memory behind it; --size chooses a larger one.");
  for (const auto& [size, nodes] : nodes_by_size) {
    text += fmt::format("  {} in front of {} {}\n", format_size(size),
                        nodes.size() == 1 ? "node" : "each of nodes", format_ids(nodes));
  }
  return text;
}

std::string note_unreported_cache(const Machine& machine) {
  if (machine.last_cache_known) return "";
  return paragraph(fmt::format(
      "The firmware reports no last-level cache, so default sizes assume {} of caches in all. If "
      "the processor has more, give --size at least four times that much.",
      format_size(machine.cache_reach(machine.cpu_ids()))));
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
  const Machine& machine = mapping.machine();
  const Layout& layout = mapping.layout();
  std::string text = fmt::format("{}\n{}\n", describe_machine(machine), describe_layout(mapping));
  if (!layout.description.empty()) {
    const std::string_view caveat = layout.inferred ? " (geometry inferred)" : "";
    text += fmt::format("  {}{}\n", layout.description, caveat);
  }
  text += fmt::format("  {}, {} of scratchpad a core\n\n", count_of(layout.channels, "channel"),
                      format_size(layout.scratchpad));
  text += draw_clusters(mapping);
  text += list_lone_banks(mapping);
  text += "\n" + draw_distances(mapping);
  text += note_core_kinds(machine);
  text += note_side_caches(machine);
  text += note_unreported_cache(machine);
  text += paragraph(fmt::format("Fidelity {}: {}.", kFidelityNames(mapping.fidelity()),
                                fidelity_reason(mapping)));
  return text;
}

}  // namespace numagauge
