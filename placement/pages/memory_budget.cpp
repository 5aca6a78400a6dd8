#include "placement/pages/memory_budget.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "base/files.hpp"

namespace numagauge {
namespace {

constexpr Bytes kUnlimited = Bytes{1} << 50;

// The rest is for page tables, the kernel's watermarks and the program itself.
Bytes with_margin(Bytes free) { return free - std::min(free, free / 10 + 16 * kMiB); }

std::optional<Bytes> read_number(const std::string& path) {
  return to_integer(read_setting(path).value_or(""));
}

// A limit on any ancestor binds too: Slurm sets it on the job, not on the step.
Bytes cgroup_room() {
  Bytes least = kUnlimited;
  for (const std::string& line : split(read_setting("/proc/self/cgroup").value_or(""), '\n')) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    const std::string root = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    const std::string prefix = unified ? "" : "total_";
    for (std::string path = line.substr(line.find(':', line.find(':') + 1) + 1);;
         path.erase(path.rfind('/'))) {
      const std::string files = root + path + "/memory.";
      const std::string stat = read_setting(files + "stat").value_or("");
      const Bytes cache = table_value(stat, prefix + "inactive_file").value_or(0) +
                          table_value(stat, prefix + "active_file").value_or(0);
      const Bytes used = read_number(files + (unified ? "current" : "usage_in_bytes")).value_or(0);
      for (const char* name : {"max", "high", "limit_in_bytes"}) {
        if (const auto limit = read_number(files + name)) {
          least = std::min(least, *limit - std::min(*limit, used - std::min(used, cache)));
        }
      }
      if (path.find('/') == std::string::npos) break;
    }
  }
  return least;
}

Bytes address_room() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return kUnlimited;
  const std::string usage = read_setting("/proc/self/statm").value_or("");
  const Bytes used = to_integer(split(usage, ' ').front()).value_or(0) * base_page_size();
  return limit.rlim_cur - std::min<Bytes>(limit.rlim_cur, used);
}

}  // namespace

void add_demand(Demand& demand, const NodeWeights& nodes, Bytes size) {
  Bytes weights = 0;
  for (const auto& [node, weight] : nodes) weights += weight;
  for (const auto& [node, weight] : nodes) demand[node] += size * weight / weights;
}

MemoryBudget MemoryBudget::overall() {
  const auto available = table_value(read_setting("/proc/meminfo").value_or(""), "MemAvailable");
  MemoryBudget room;
  room.whole = available ? *available * kKiB : kUnlimited;
  for (const auto& [free, name] :
       {std::pair(cgroup_room(), "the memory cgroup"), std::pair(address_room(), "ulimit -v")}) {
    if (free < room.whole) room = {{}, free, name};
  }
  room.whole = with_margin(room.whole);
  return room;
}

MemoryBudget MemoryBudget::of(const Machine& machine) {
  MemoryBudget room = machine.is_host ? overall() : MemoryBudget{{}, kUnlimited};
  for (const Node& node : machine.nodes) {
    Bytes free = node.size == 0 ? kUnlimited : node.size;
    const std::string path = fmt::format("/sys/devices/system/node/node{}/meminfo", node.id);
    if (const auto table = machine.is_host ? read_setting(path) : std::nullopt) {
      free = 0;
      for (const char* key : {"MemFree", "Active(file)", "Inactive(file)"})
        free += table_value(*table, key).value_or(0) * kKiB;
    }
    room.nodes[node.id] = with_margin(free);
  }
  if (const Bytes granted = total(room.nodes); granted < room.whole) {
    room.whole = granted;
    room.limited_by = "the machine";
  }
  return room;
}

std::optional<std::string> MemoryBudget::refusal(const Demand& demand) const {
  const auto too_much = [](Bytes needed, const std::string& place, Bytes free) {
    return fmt::format("it needs {}, but {} has {} to spare", format_size(needed), place,
                       format_size(free));
  };
  if (total(demand) > whole) return too_much(total(demand), limited_by, whole);
  for (const auto& [node, needed] : demand) {
    const auto free = nodes.find(node);
    if (free != nodes.end() && needed > free->second)
      return too_much(needed, fmt::format("node {}", node), free->second);
  }
  return std::nullopt;
}

}  // namespace numagauge
