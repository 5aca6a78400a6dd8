// The built-in layouts.
#include "topology/layout.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {
namespace {

// The files of layouts/ are compiled in, so that a copy of the program needs nothing beside it.
const std::map<std::string, std::string_view>& layout_files() {
  static const std::map<std::string, std::string_view> files{
#include "layout_files.inc"
  };
  return files;
}

int side_of_square(std::size_t count) {
  return static_cast<int>(std::ceil(std::sqrt(static_cast<double>(count))));
}

// The index of the bank on this node. The bank is added if the layout has none there yet.
int find_or_add_bank(Layout& layout, int node) {
  for (int bank = 0; bank < std::ssize(layout.banks); ++bank) {
    if (layout.banks[bank].node == node) return bank;
  }
  layout.banks.push_back({.node = node});
  return static_cast<int>(layout.banks.size()) - 1;
}

enum class ClusterBy { node, last_cache };

// Adds a domain's clusters, which have one CPU of each core and the fastest cores first.
void add_clusters(Layout& layout, const Machine& machine, const Domain& domain, ClusterBy by) {
  std::map<int, std::vector<int>> groups;
  for (const int id : domain.cpus) {
    const Cpu& cpu = machine.cpu(id);
    const int group = by == ClusterBy::last_cache ? cpu.last_cache : 0;
    if (cpu.sibling == 0) groups[group].push_back(id);
  }
  for (auto& [group, cpus] : groups) {
    std::stable_sort(cpus.begin(), cpus.end(),
                     [&](int a, int b) { return machine.cpu(a).speed > machine.cpu(b).speed; });
    const int bank = find_or_add_bank(layout, domain.nearest);
    layout.clusters.push_back(
        {.bank = bank, .cores = std::vector<Position>(cpus.size()), .cpus = cpus});
  }
}

// Banks that are some cluster's nearest come first, so that bank 0 is always cluster 0's.
Layout host_layout(const Machine& machine, ClusterBy by, Layout layout) {
  for (const Domain& domain : machine.domains) add_clusters(layout, machine, domain, by);
  for (const Node& node : machine.nodes) find_or_add_bank(layout, node.id);
  for (Cluster& cluster : layout.clusters) {
    const Domain& domain = machine.domain_of(cluster.cpus.front());
    for (const Bank& bank : layout.banks) cluster.distance.push_back(domain.distance.at(bank.node));
  }
  // The 16-SRP has a channel for every two cores.
  layout.channels = std::max(1, layout.cores() / 2);
  arrange_in_mesh(layout, side_of_square(layout.clusters.size()));
  return layout;
}

}  // namespace

void arrange_in_mesh(Layout& layout, int columns) {
  std::size_t most_cores = 1;
  for (const Cluster& cluster : layout.clusters) {
    most_cores = std::max(most_cores, cluster.cores.size());
  }
  // Each cluster fills a square. Going backwards leaves a shared bank at its first cluster's
  // corner.
  const int side = side_of_square(most_cores);
  for (int id = static_cast<int>(layout.clusters.size()) - 1; id >= 0; --id) {
    Cluster& cluster = layout.clusters[id];
    const Position corner{.row = (id / columns) * side, .column = (id % columns) * side};
    for (int core = 0; core < std::ssize(cluster.cores); ++core) {
      cluster.cores[core] = {corner.row + core / side, corner.column + core % side};
    }
    layout.banks[cluster.bank].position = corner;
  }
}

int Layout::cores() const {
  std::size_t count = 0;
  for (const Cluster& cluster : clusters) count += cluster.cores.size();
  return static_cast<int>(count);
}

std::vector<std::string> Layout::built_in_names() {
  std::vector<std::string> names{"auto", "l3"};
  for (const auto& [name, text] : layout_files()) names.push_back(name);
  return names;
}

Layout Layout::named(const std::string& typed, const Machine& machine) {
  // A file that is called AUTO is still that file.
  const bool exists = access(typed.c_str(), F_OK) == 0;
  const std::string name = exists ? typed : known_spelling(typed, built_in_names());
  if (name == "auto") {
    return host_layout(machine, ClusterBy::node,
                       {.name = name, .description = "a cluster for each NUMA node with CPUs"});
  }
  if (name == "l3") {
    return host_layout(machine, ClusterBy::last_cache,
                       {.name = name, .description = "a cluster for each last-level cache"});
  }
  if (layout_files().contains(name)) return parse(layout_files().at(name), name);
  const bool looks_like_a_path = name.find_first_of("/.") != std::string::npos;
  if (!looks_like_a_path && !exists) {
    throw InputError("{}, or name a TOML file", unknown_name("layout", name, built_in_names()));
  }
  return parse(read_text_input(name), name);
}

}  // namespace numagauge
