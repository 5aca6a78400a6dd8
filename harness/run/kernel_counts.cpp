#include "harness/run/kernel_counts.hpp"

#include <sys/resource.h>

#include "base/files.hpp"

namespace numagauge {

std::vector<Measure> KernelCounts::read() const {
  std::vector<Measure> counts{{"page_faults", 0, "count"}};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    counts[0].value += static_cast<double>(usage.ru_minflt + usage.ru_majflt);
  }
  const auto add = [&](const std::string& name, std::optional<std::uint64_t> value) {
    if (value) counts.push_back({name, static_cast<double>(*value), "count"});
  };
  const std::string vmstat = read_setting("/proc/vmstat").value_or("");
  add("migrations", table_value(vmstat, "pgmigrate_success"));
  add("balancing_faults", table_value(vmstat, "numa_hint_faults"));
  // With vm.numa_stat off, the kernel shows zeros that it never counted.
  if (read_setting("/proc/sys/vm/numa_stat") == "0") return counts;
  for (const int node : nodes_) {
    const std::string table =
        read_setting(fmt::format("/sys/devices/system/node/node{}/numastat", node)).value_or("");
    const auto meant = table_value(table, "numa_hit");
    if (meant)
      add(fmt::format("allocations_node_{}", node),
          *meant + table_value(table, "numa_miss").value_or(0));
  }
  return counts;
}

std::vector<Measure> KernelCounts::since() const {
  std::vector<Measure> counts = read();
  if (counts.size() != start_.size()) return {};
  for (std::size_t index = 0; index < counts.size(); ++index)
    counts[index].value -= start_[index].value;
  return counts;
}

}  // namespace numagauge
