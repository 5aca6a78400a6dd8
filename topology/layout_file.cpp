// Layouts as TOML.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/toml_table.hpp"
#include "topology/layout.hpp"

namespace numagauge {
namespace {

constexpr int kFormat = 1;
// These limits keep a slip of the keyboard from taking minutes or all memory.
constexpr int kMostClusters = 1024;
constexpr int kMostCores = 8192;
constexpr int kLargestId = 32767;
constexpr int kLongestDistance = 1'000'000;
constexpr Bytes kLeastScratchpad = 4 * kKiB;
constexpr Bytes kMostScratchpad = 64 * kMiB;

std::string position_text(const Position& position) {
  return fmt::format("[{}, {}]", position.row, position.column);
}

Position read_position(const TomlValue& value) {
  const auto pair = value.list();
  if (pair.size() != 2) value.fail("must be a position, written [row, column]");
  return {pair[0].integer(0, kLargestId), pair[1].integer(0, kLargestId)};
}

std::vector<TomlValue> read_entries(const TomlValue& value, std::size_t most) {
  auto entries = value.list();
  if (entries.empty() || entries.size() > most) {
    value.fail(fmt::format("has {} entries; give from 1 to {}", entries.size(), most));
  }
  return entries;
}

void read_grid(const TomlValue& grid, Layout& layout) {
  grid.allow({"rows", "columns", "cores_per_cluster"});
  const int columns = grid["columns"].integer(1, kMostClusters);
  const int clusters = columns * grid["rows"].integer(1, kMostClusters / columns);
  const int cores = grid["cores_per_cluster"].integer(1, kMostCores / clusters);
  layout.banks.resize(clusters);
  for (int id = 0; id < clusters; ++id) {
    layout.clusters.push_back({.bank = id, .cores = std::vector<Position>(cores)});
  }
  arrange_in_mesh(layout, columns);
}

std::vector<int> read_cpu_ids(const TomlValue& value, std::size_t cores) {
  std::vector<int> cpus;
  for (const TomlValue& cpu : value.list()) cpus.push_back(cpu.integer(0, kLargestId));
  if (cpus.size() != cores) {
    value.fail(fmt::format("must give one CPU for each of the {} cores", cores));
  }
  return cpus;
}

std::vector<double> read_bank_distances(const TomlValue& value, int banks) {
  std::vector<double> distances;
  for (const TomlValue& entry : value.list()) {
    const double distance = entry.number();
    if (distance < 0 || distance > kLongestDistance) {
      entry.fail(fmt::format("must be from 0 to {}", kLongestDistance));
    }
    distances.push_back(distance);
  }
  if (std::ssize(distances) != banks) {
    value.fail(fmt::format("must give one distance for each of the {} banks", banks));
  }
  return distances;
}

Cluster read_cluster(const TomlValue& entry, int banks) {
  entry.allow({"bank", "cores", "cpus", "distances"});
  Cluster cluster;
  cluster.bank = entry["bank"].integer(0, banks - 1);
  for (const TomlValue& core : read_entries(entry["cores"], kMostCores)) {
    cluster.cores.push_back(read_position(core));
  }
  if (entry.has("cpus")) cluster.cpus = read_cpu_ids(entry["cpus"], cluster.cores.size());
  if (entry.has("distances")) cluster.distance = read_bank_distances(entry["distances"], banks);
  return cluster;
}

void check_pinned_alike(const TomlValue& entry, const std::string& key, bool pinned) {
  if (entry.has(key) == pinned) return;
  entry.fail(
      "pin all or nothing: give every cluster 'cpus' and every bank a 'node', or none of them");
}

Bank read_bank(const TomlValue& entry, bool pinned) {
  entry.allow({"position", "node"});
  check_pinned_alike(entry, "node", pinned);
  Bank bank{.position = read_position(entry["position"])};
  if (pinned) bank.node = entry["node"].integer(0, kLargestId);
  return bank;
}

void read_lists(const TomlValue& file, Layout& layout) {
  const auto banks = read_entries(file["banks"], kMostClusters);
  const auto clusters = read_entries(file["clusters"], kMostClusters);
  const bool pinned = clusters.front().has("cpus");
  for (const TomlValue& entry : banks) layout.banks.push_back(read_bank(entry, pinned));

  std::set<std::pair<int, int>> occupied;
  for (const TomlValue& entry : clusters) {
    const Cluster cluster = read_cluster(entry, static_cast<int>(banks.size()));
    check_pinned_alike(entry, "cpus", pinned);
    for (const Position& core : cluster.cores) {
      if (occupied.contains({core.row, core.column})) {
        entry["cores"].fail(fmt::format("two cores stand at {}; move one", position_text(core)));
      }
      occupied.emplace(core.row, core.column);
    }
    if (occupied.size() > kMostCores) {
      entry["cores"].fail(fmt::format("a layout has at most {} cores", kMostCores));
    }
    layout.clusters.push_back(cluster);
  }
}

// For each bank, the mean number of hops through the mesh from the cluster's cores.
std::vector<double> mean_hops(const Cluster& cluster, const std::vector<Bank>& banks) {
  std::vector<double> means;
  for (const Bank& bank : banks) {
    double hops = 0;
    for (const Position& core : cluster.cores) {
      hops += std::abs(core.row - bank.position.row) + std::abs(core.column - bank.position.column);
    }
    means.push_back(hops / static_cast<double>(cluster.cores.size()));
  }
  return means;
}

void read_geometry(const TomlValue& file, Layout& layout) {
  if (!file.has("grid")) {
    read_lists(file, layout);
  } else if (file.has("banks") || file.has("clusters")) {
    file["grid"].fail("give either [grid] or [[banks]] and [[clusters]]");
  } else {
    read_grid(file["grid"], layout);
  }
  for (Cluster& cluster : layout.clusters) {
    if (cluster.distance.empty()) cluster.distance = mean_hops(cluster, layout.banks);
  }
}

Bytes read_scratchpad(const TomlValue& value) {
  const Bytes size = value.size();
  if (size < kLeastScratchpad || size > kMostScratchpad) {
    value.fail(fmt::format("must be from {} to {}", exact_size(kLeastScratchpad),
                           exact_size(kMostScratchpad)));
  }
  return size;
}

std::vector<double> read_numa_factors(const TomlValue& value) {
  std::vector<double> factors;
  for (const TomlValue& factor : value.list()) factors.push_back(factor.number());
  if (factors.size() != 2) value.fail("must be [least, greatest]");
  return factors;
}

}  // namespace

Layout Layout::parse(std::string_view toml, const std::string& source) {
  const TomlValue file = TomlValue::parse(toml, source);
  if (file.has("format") && file["format"].integer(1, kLargestId) > kFormat) {
    file["format"].fail(fmt::format("this numagauge reads format {}; use a newer one", kFormat));
  }
  file.allow({"format", "name", "description", "inferred", "channels", "scratchpad", "local_memory",
              "bank_size", "numa_factors", "grid", "banks", "clusters"});
  Layout layout;
  read_geometry(file, layout);
  layout.name = file_name(source);
  // The 16-SRP has a channel for every two cores.
  layout.channels = std::max(1, layout.cores() / 2);

  if (file.has("name")) layout.name = file["name"].text();
  if (file.has("description")) layout.description = file["description"].text();
  if (file.has("inferred")) layout.inferred = file["inferred"].boolean();
  if (file.has("channels")) layout.channels = file["channels"].integer(1, kMostCores);
  if (file.has("scratchpad")) layout.scratchpad = read_scratchpad(file["scratchpad"]);
  if (file.has("local_memory")) layout.local_memory = file["local_memory"].size();
  if (file.has("bank_size")) layout.bank_size = file["bank_size"].size();
  if (file.has("numa_factors")) layout.numa_factors = read_numa_factors(file["numa_factors"]);
  return layout;
}

std::string Layout::to_toml() const {
  std::string text =
      "# A pinned numagauge layout: --layout FILE gives exactly these CPUs and nodes, or "
      "refuses.\n";
  text += fmt::format("format = {}\n", kFormat);
  text += fmt::format("name = {}\n", toml_string(name));
  text += fmt::format("description = {}\n", toml_string(description));
  text += fmt::format("inferred = {}\n", inferred);
  text += fmt::format("channels = {}\n", channels);
  text += fmt::format("scratchpad = \"{}\"\n", exact_size(scratchpad));
  if (local_memory != 0) text += fmt::format("local_memory = \"{}\"\n", exact_size(local_memory));
  if (bank_size != 0) text += fmt::format("bank_size = \"{}\"\n", exact_size(bank_size));
  if (!numa_factors.empty()) {
    text += fmt::format("numa_factors = [{}]\n", fmt::join(numa_factors, ", "));
  }
  for (const Bank& bank : banks) {
    text += "\n[[banks]]\n";
    text += fmt::format("position = {}\n", position_text(bank.position));
    text += fmt::format("node = {}\n", bank.node);
  }
  for (const Cluster& cluster : clusters) {
    std::vector<std::string> positions;
    for (const Position& core : cluster.cores) positions.push_back(position_text(core));
    text += "\n[[clusters]]\n";
    text += fmt::format("bank = {}\n", cluster.bank);
    text += fmt::format("cores = [{}]\n", join(positions));
    text += fmt::format("cpus = [{}]\n", fmt::join(cluster.cpus, ", "));
    text += fmt::format("distances = [{}]\n", fmt::join(cluster.distance, ", "));
  }
  return text;
}

}  // namespace numagauge
