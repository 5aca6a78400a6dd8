#include "launch/inspect/host.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <limits>

#include "base/files.hpp"

namespace numagauge::inspection {
namespace {

std::string node_file(int node, std::string_view name) {
  return read_setting(fmt::format("/sys/devices/system/node/node{}/{}", node, name)).value_or("");
}

Bytes hugetlb_pool_size(int node) {
  constexpr std::string_view kPrefix = "hugepages-";  // as in hugepages-2048kB
  Bytes size = 0;
  for (const std::string& pool :
       names_in(fmt::format("/sys/devices/system/node/node{}/hugepages", node))) {
    const Bytes page_size = std::stoull(pool.substr(kPrefix.size())) * kKiB;
    size +=
        page_size * to_integer(node_file(node, "hugepages/" + pool + "/nr_hugepages")).value_or(0);
  }
  return size;
}

NodeMemory memory_in(const std::string& meminfo) {
  const auto figure = [&](std::string_view key) {
    return table_value(meminfo, key).value_or(0) * kKiB;
  };
  return {figure("MemTotal"), figure("MemFree") + figure("Active(file)") +
                                  figure("Inactive(file)") + figure("SReclaimable")};
}

// A node's distances come in the order of the nodes that are online.
int nearest_memory(int node, const std::vector<int>& online, const Host& host) {
  if (host.memory.contains(node)) return node;
  const std::vector<std::string> distances = split(node_file(node, "distance"), ' ');
  int nearest = node;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::size_t index = 0; index < std::min(online.size(), distances.size()); ++index) {
    const std::int64_t distance = to_integer(distances[index]).value_or(least);
    if (!host.memory.contains(online[index]) || distance >= least) continue;
    least = distance;
    nearest = online[index];
  }
  return nearest;
}

}  // namespace

Host Host::read() {
  Host host;
  const std::vector<int> online =
      parse_id_list(read_setting("/sys/devices/system/node/online").value_or(""));
  if (online.empty()) host.memory[0] = memory_in(read_setting("/proc/meminfo").value_or(""));
  for (const int node : online) {
    for (const int cpu : parse_id_list(node_file(node, "cpulist"))) host.node_of_cpu[cpu] = node;
    NodeMemory memory = memory_in(node_file(node, "meminfo"));
    if (memory.size == 0) continue;
    memory.size -= std::min(memory.size, hugetlb_pool_size(node));
    host.memory[node] = memory;
  }
  for (const int node : online) host.home_of_node[node] = nearest_memory(node, online, host);
  return host;
}

int Host::node_of(int cpu) const { return node_of_cpu.contains(cpu) ? node_of_cpu.at(cpu) : 0; }

int Host::home_of(int cpu) const {
  const int node = node_of(cpu);
  return home_of_node.contains(node) ? home_of_node.at(node) : node;
}

std::set<int> Host::homes_of(const std::vector<int>& cpus) const {
  std::set<int> homes;
  for (const int cpu : cpus) homes.insert(home_of(cpu));
  return homes;
}

std::vector<int> parse_id_list(std::string_view text) {
  std::vector<int> ids;
  for (const std::string& range : split(text, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const auto first = to_integer(ends.front());
    const auto last = to_integer(ends.back());
    if (!first || !last) continue;
    for (std::int64_t id = *first; id <= *last; ++id) ids.push_back(static_cast<int>(id));
  }
  return ids;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  // The folder of a process can vanish halfway, which the iterator's ++ would throw for.
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace numagauge::inspection
