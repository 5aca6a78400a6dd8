// hwloc makes a kind of every difference. Many processors with one design of core let their best
// cores boost a little higher, and that makes no hybrid, so kinds that are nearly alike are merged.
#include "topology/core_kinds.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace numagauge {
namespace {

// Favoured cores gain a few percent, and a hybrid's slow cores lose a fifth or more. Raising this
// would call more processors hybrid.
constexpr double kLeastRatioOfAlike = 0.85;

std::string info_text(const hwloc::CpuKind& kind, const std::string& name) {
  return kind.info.contains(name) ? kind.info.at(name) : "";
}

double info_number(const hwloc::CpuKind& kind, const std::string& name) {
  return to_number(info_text(kind, name)).value_or(0);
}

bool are_alike(const hwloc::CpuKind& a, const hwloc::CpuKind& b) {
  // Without any facts, hwloc's word that they differ is all there is.
  if (a.info.empty() || b.info.empty()) return false;
  if (info_text(a, "CoreType") != info_text(b, "CoreType")) return false;
  for (const char* measure : {"FrequencyMaxMHz", "LinuxCapacity"}) {
    const double lower = std::min(info_number(a, measure), info_number(b, measure));
    const double higher = std::max(info_number(a, measure), info_number(b, measure));
    if (lower > 0 && lower < kLeastRatioOfAlike * higher) return false;
  }
  return true;
}

void sort_fastest_first(std::vector<hwloc::CpuKind>& kinds) {
  const auto speed = [](const hwloc::CpuKind& kind) {
    return std::pair(kind.efficiency, info_number(kind, "FrequencyMaxMHz"));
  };
  std::stable_sort(kinds.begin(), kinds.end(),
                   [&](const auto& a, const auto& b) { return speed(a) > speed(b); });
}

}  // namespace

void assign_core_kinds(Machine& machine, std::vector<hwloc::CpuKind> reported) {
  for (hwloc::CpuKind& kind : reported) {
    std::erase_if(kind.cpus, [&](int id) { return !machine.has_cpu(id); });
  }
  std::erase_if(reported, [](const hwloc::CpuKind& kind) { return kind.cpus.empty(); });
  sort_fastest_first(reported);

  const hwloc::CpuKind* fastest_of_kind = nullptr;
  for (const hwloc::CpuKind& kind : reported) {
    if (fastest_of_kind == nullptr || !are_alike(*fastest_of_kind, kind)) {
      fastest_of_kind = &kind;
      const auto max_mhz = static_cast<int>(info_number(kind, "FrequencyMaxMHz"));
      machine.core_kinds.push_back({info_text(kind, "CoreType"), max_mhz, {}});
    }
    for (const int id : kind.cpus) {
      Cpu& cpu = machine.cpus[machine.cpu_index.at(id)];
      cpu.kind = static_cast<int>(machine.core_kinds.size()) - 1;
      cpu.speed = kind.efficiency;
    }
  }

  if (machine.core_kinds.empty()) machine.core_kinds.emplace_back();
  for (const Cpu& cpu : machine.cpus) machine.core_kinds[cpu.kind].cpus.push_back(cpu.id);
}

}  // namespace numagauge
