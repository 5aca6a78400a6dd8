#include "harness/run/kernel_counts.hpp"

#include <sys/resource.h>

#include "base/files.hpp"

namespace numagauge {

std::vector<Measure> KernelCounts::read() const {
  std::vector<Measure> counts{metric::kPageFaults.of(0)};
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    counts[0].value += static_cast<double>(usage.ru_minflt + usage.ru_majflt);
  }
  const auto add = [&](const Metric& counted, std::optional<std::uint64_t> value) {
    if (value) counts.push_back(counted.of(static_cast<double>(*value)));
  };
  const std::string vmstat = read_setting("/proc/vmstat").value_or("");
  add(metric::kMigrations, table_value(vmstat, "pgmigrate_success"));
  add(metric::kBalancingFaults, table_value(vmstat, "numa_hint_faults"));
  // With vm.numa_stat off, the kernel shows zeros that it never counted.
  if (read_setting("/proc/sys/vm/numa_stat") == "0") return counts;
  for (const int node : nodes_) {
    const std::string table =
        read_setting(fmt::format("/sys/devices/system/node/node{}/numastat", node)).value_or("");
    const auto meant = table_value(table, "numa_hit");
    if (!meant) continue;
    const std::uint64_t pages = *meant + table_value(table, "numa_miss").value_or(0);
    counts.push_back(metric::kAllocationsNode.of(node, static_cast<double>(pages)));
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
