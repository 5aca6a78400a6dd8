// Layouts as TOML.
#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/toml_table.hpp"
#include "topology/layout.hpp"

namespace numagauge {
namespace {

constexpr int kFormat = 1;
constexpr int kMostClusters = 1024;
constexpr int kMostCores = 8192;
constexpr int kLargestId = 32767;
constexpr Bytes kLeastScratchpad = 4 * kKiB;
constexpr Bytes kMostScratchpad = 64 * kMiB;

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
  for (int id = 0; id < clusters; ++id)
    layout.clusters.push_back({id, std::vector<Position>(cores), {}, {}});
  arrange_in_mesh(layout, columns);
}

Cluster read_cluster(const TomlValue& entry, int banks) {
  entry.allow({"bank", "cores", "cpus", "distances"});
  Cluster cluster;
  cluster.bank = entry["bank"].integer(0, banks - 1);
  for (const TomlValue& core : read_entries(entry["cores"], kMostCores))
    cluster.cores.push_back(read_position(core));
  if (entry.has("cpus")) {
    for (const TomlValue& cpu : entry["cpus"].list())
      cluster.cpus.push_back(cpu.integer(0, kLargestId));
    if (cluster.cpus.size() != cluster.cores.size()) {
      entry["cpus"].fail(
          fmt::format("must give one CPU for each of the {} cores", cluster.cores.size()));
    }
  }
  if (entry.has("distances")) {
    for (const TomlValue& distance : entry["distances"].list()) {
      if (distance.number() < 0 || distance.number() > 1e6)
        distance.fail("must be from 0 to 1000000");
      cluster.distance.push_back(distance.number());
    }
    if (std::ssize(cluster.distance) != banks) {
      entry["distances"].fail(
          fmt::format("must give one distance for each of the {} banks", banks));
    }
  }
  return cluster;
}

void read_lists(const TomlValue& file, Layout& layout) {
  const auto banks = read_entries(file["banks"], kMostClusters);
  const auto clusters = read_entries(file["clusters"], kMostClusters);
  const bool pinned = clusters.front().has("cpus");
  const std::string all_or_none =
      "pin all or nothing: give every cluster 'cpus' and every bank a 'node', or none of them";
  for (const TomlValue& entry : banks) {
    entry.allow({"position", "node"});
    if (entry.has("node") != pinned) entry.fail(all_or_none);
    layout.banks.push_back(
        {read_position(entry["position"]), pinned ? entry["node"].integer(0, kLargestId) : -1});
  }
  std::set<std::pair<int, int>> taken;
  for (const TomlValue& entry : clusters) {
    layout.clusters.push_back(read_cluster(entry, static_cast<int>(banks.size())));
    if (entry.has("cpus") != pinned) entry.fail(all_or_none);
    for (const Position& core : layout.clusters.back().cores) {
      if (!taken.emplace(core.row, core.column).second) {
        entry["cores"].fail(
            fmt::format("two cores stand at [{}, {}]; move one", core.row, core.column));
      }
    }
    if (taken.size() > kMostCores)
      entry["cores"].fail(fmt::format("a layout has at most {} cores", kMostCores));
  }
}

void count_hops(Cluster& cluster, const std::vector<Bank>& banks) {
  for (const Bank& bank : banks) {
    double hops = 0;
    for (const Position& core : cluster.cores) {
      hops += std::abs(core.row - bank.position.row) + std::abs(core.column - bank.position.column);
    }
    cluster.distance.push_back(hops / static_cast<double>(cluster.cores.size()));
  }
}

std::string show(const Position& position) {
  return fmt::format("[{}, {}]", position.row, position.column);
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
  if (file.has("grid")) {
    if (file.has("banks") || file.has("clusters"))
      file["grid"].fail("give either [grid] or [[banks]] and [[clusters]]");
    read_grid(file["grid"], layout);
  } else {
    read_lists(file, layout);
  }
  for (Cluster& cluster : layout.clusters) {
    if (cluster.distance.empty()) count_hops(cluster, layout.banks);
  }
  layout.name = file.has("name") ? file["name"].text() : file_name(source);
  if (file.has("description")) layout.description = file["description"].text();
  layout.inferred = file.has("inferred") && file["inferred"].boolean();
  layout.channels = file.has("channels") ? file["channels"].integer(1, kMostCores)
                                         : std::max(1, layout.cores() / 2);
  if (file.has("scratchpad")) {
    layout.scratchpad = file["scratchpad"].size();
    if (layout.scratchpad < kLeastScratchpad || layout.scratchpad > kMostScratchpad) {
      file["scratchpad"].fail(fmt::format("must be from {} to {}", exact_size(kLeastScratchpad),
                                          exact_size(kMostScratchpad)));
    }
  }
  if (file.has("local_memory")) layout.local_memory = file["local_memory"].size();
  if (file.has("bank_size")) layout.bank_size = file["bank_size"].size();
  if (file.has("numa_factors")) {
    for (const TomlValue& factor : file["numa_factors"].list())
      layout.numa_factors.push_back(factor.number());
    if (layout.numa_factors.size() != 2) file["numa_factors"].fail("must be [least, greatest]");
  }
  return layout;
}

std::string Layout::to_toml() const {
  std::string text = fmt::format(
      "# A pinned numagauge layout: --layout FILE gives exactly these CPUs and nodes, or refuses.\n"
      "format = {}\nname = {}\ndescription = {}\ninferred = {}\nchannels = {}\nscratchpad = "
      "\"{}\"\n",
      kFormat, toml_string(name), toml_string(description), inferred, channels,
      exact_size(scratchpad));
  if (local_memory != 0) text += fmt::format("local_memory = \"{}\"\n", exact_size(local_memory));
  if (bank_size != 0) text += fmt::format("bank_size = \"{}\"\n", exact_size(bank_size));
  if (!numa_factors.empty())
    text += fmt::format("numa_factors = [{}]\n", fmt::join(numa_factors, ", "));
  for (const Bank& bank : banks) {
    text += fmt::format("\n[[banks]]\nposition = {}\nnode = {}\n", show(bank.position), bank.node);
  }
  for (const Cluster& cluster : clusters) {
    std::vector<std::string> positions;
    for (const Position& core : cluster.cores) positions.push_back(show(core));
    text += fmt::format("\n[[clusters]]\nbank = {}\ncores = [{}]\ncpus = [{}]\ndistances = [{}]\n",
                        cluster.bank, join(positions), fmt::join(cluster.cpus, ", "),
                        fmt::join(cluster.distance, ", "));
  }
  return text;
}

}  // namespace numagauge
