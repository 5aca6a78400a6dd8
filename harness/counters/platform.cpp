#include "harness/counters/platform.hpp"

#include <fmt/format.h>
#include <glob.h>

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {
namespace {

std::vector<std::string> paths_matching(const char* pattern) {
  glob_t found{};
  glob(pattern, 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

int count_nodes_with_cpus() {
  const auto lists = paths_matching("/sys/devices/system/node/node[0-9]*/cpulist");
  const auto has_cpus = [](const std::string& list) {
    return !read_setting(list).value_or("").empty();
  };
  // A kernel without NUMA lists no node.
  return std::max(1, static_cast<int>(std::ranges::count_if(lists, has_cpus)));
}

// The cores' counters are "cpu" on most processors, and have a list of their CPUs on the others.
bool kernel_shows_counters() {
  return !paths_matching("/sys/bus/event_source/devices/cpu").empty() ||
         !paths_matching("/sys/bus/event_source/devices/*/cpus").empty();
}

}  // namespace

Platform Platform::from_cpuinfo(const std::string& text) {
  std::map<std::string, std::string> first_cpu;
  std::set<std::string> sockets;
  for (const std::string& line : split(text, '\n')) {
    const std::vector<std::string> fields = split(line, ':');
    if (fields.size() < 2) continue;
    first_cpu.try_emplace(fields[0], fields[1]);
    if (fields[0] == "physical id") sockets.insert(fields[1]);
  }
  const auto number = [&](const char* key) { return to_integer(first_cpu[key]).value_or(0); };

  Platform platform;
  if (first_cpu.contains("CPU implementer")) {
    platform.id = first_cpu["CPU implementer"] + "-" + first_cpu["CPU part"];
  } else {
    platform.id = fmt::format("{}-{}-{:02X}-{:X}", first_cpu["vendor_id"], number("cpu family"),
                              number("model"), number("stepping"));
  }
  platform.brand = first_cpu["model name"];
  platform.sockets = std::max(1, static_cast<int>(sockets.size()));
  return platform;
}

Platform Platform::host() {
  Platform platform = from_cpuinfo(read_setting("/proc/cpuinfo").value_or(""));
  platform.nodes_with_cpus = count_nodes_with_cpus();
  platform.has_counters = kernel_shows_counters();
  platform.has_watchdog = read_setting("/proc/sys/kernel/nmi_watchdog") == "1";
  return platform;
}

}  // namespace numagauge
