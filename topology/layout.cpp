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

// Banks that are some cluster's nearest come first, so that bank 0 is always cluster 0's.
Layout host_layout(const Machine& machine, bool by_cache) {
  Layout layout;
  layout.name = by_cache ? "l3" : "auto";
  layout.description =
      by_cache ? "a cluster for each last-level cache" : "a cluster for each NUMA node with CPUs";
  const auto bank_on = [&](int node) {
    for (std::size_t bank = 0; bank < layout.banks.size(); ++bank) {
      if (layout.banks[bank].node == node) return static_cast<int>(bank);
    }
    layout.banks.push_back({{}, node});
    return static_cast<int>(layout.banks.size()) - 1;
  };
  for (const Domain& domain : machine.domains) {
    std::map<int, std::vector<int>> groups;
    for (const int id : domain.cpus) {
      const Cpu& cpu = machine.cpu(id);
      if (cpu.sibling == 0) groups[by_cache ? cpu.last_cache : 0].push_back(id);
    }
    for (auto& [cache, cpus] : groups) {
      std::stable_sort(cpus.begin(), cpus.end(),
                       [&](int a, int b) { return machine.cpu(a).speed > machine.cpu(b).speed; });
      layout.clusters.push_back(
          {bank_on(domain.nearest), std::vector<Position>(cpus.size()), {}, cpus});
    }
  }
  for (const Node& node : machine.nodes) bank_on(node.id);
  for (Cluster& cluster : layout.clusters) {
    for (const Bank& bank : layout.banks) {
      cluster.distance.push_back(machine.domain_of(cluster.cpus.front()).distance.at(bank.node));
    }
  }
  layout.channels = std::max(1, layout.cores() / 2);
  arrange_in_mesh(layout, side_of_square(layout.clusters.size()));
  return layout;
}

}  // namespace

void arrange_in_mesh(Layout& layout, int columns) {
  std::size_t largest = 1;
  for (const Cluster& cluster : layout.clusters) largest = std::max(largest, cluster.cores.size());
  const int side = side_of_square(largest);
  for (int id = static_cast<int>(layout.clusters.size()) - 1; id >= 0; --id) {
    Cluster& cluster = layout.clusters[id];
    const Position corner{id / columns * side, id % columns * side};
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

Layout Layout::named(const std::string& name, const Machine& machine) {
  if (name == "auto" || name == "l3") return host_layout(machine, name == "l3");
  if (layout_files().contains(name)) return parse(layout_files().at(name), name);
  if (name.find_first_of("/.") == std::string::npos && access(name.c_str(), F_OK) != 0) {
    throw InputError("{}",
                     unknown_name("layout", name, built_in_names()) + ", or name a TOML file");
  }
  return parse(read_text_input(name), name);
}

}  // namespace numagauge
