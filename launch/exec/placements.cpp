#include "launch/exec/placements.hpp"

#include <numa.h>
#include <numaif.h>

#include <algorithm>
#include <map>
#include <memory>

#include "base/files.hpp"
#include "launch/exec/executable.hpp"
#include "placement/pages/kernel.hpp"
#include "placement/placement.hpp"

namespace numagauge {
namespace {

std::string without_banks(const std::string& placement) {
  return placement.substr(0, placement.find(':'));
}

// auto-next-touch starts from first touch, and has no entry of its own.
ProcessPolicy process_policy_of(const std::string& placement) {
  for (const PolicyEntry& entry : PagePolicies::all()) {
    if (entry.name == without_banks(placement)) return entry.process_policy;
  }
  return ProcessPolicy::local;
}

PagePolicy pages_of(const std::string& placement, const Mapping& mapping) {
  if (placement == kAutoNextTouch) return {};
  return Placement::parse(placement, mapping, WorkKind::known).pages;
}

}  // namespace

std::vector<std::string> program_placements() {
  std::vector<std::string> names;
  // First come the policies that name no nodes, since they ask the least of a user.
  for (const bool takes_banks : {false, true}) {
    for (const PolicyEntry& entry : PagePolicies::all()) {
      if (entry.process_policy != ProcessPolicy::none && entry.takes_banks == takes_banks)
        names.push_back(entry.name);
    }
  }
  names.push_back(kAutoNextTouch);
  return names;
}

void check_placement(const std::string& placement, const Mapping& mapping) {
  const std::vector<std::string> known = program_placements();
  const std::string name =
      placement.starts_with(kAutoNextTouch) ? placement : without_banks(placement);
  if (std::ranges::count(known, name) == 0)
    throw InputError("{}", unknown_name("placement for a program", name, known));

  const BankShares banks = pages_of(placement, mapping).banks(0);
  const bool has_weights =
      std::ranges::any_of(banks, [](const BankShare& share) { return share.weight != 1; });
  const bool has_schedule = placement.find('+') != std::string::npos;
  if (has_weights || has_schedule) {
    throw InputError(
        "a whole process takes no weights or schedule; leave them out, or use numagauge::Placer in "
        "the program");
  }
}

int placement_effort(const std::string& placement) {
  const std::vector<std::string> names = program_placements();
  return static_cast<int>(std::ranges::find(names, without_banks(placement)) - names.begin()) + 1;
}

std::vector<int> placement_nodes(const std::string& placement, const Mapping& mapping) {
  std::vector<int> nodes;
  for (const BankShare& share : pages_of(placement, mapping).banks(0))
    nodes.push_back(mapping.node_of_bank(share.bank));
  return nodes;
}

std::optional<std::string> mover_refusal(const std::string& placement, const Mapping& mapping) {
  const PagePolicy pages = pages_of(placement, mapping);
  if (!pages.mover) return std::nullopt;
  return pages.mover->refusal();
}

std::optional<std::string> placement_obstacle(const std::string& placement, const Mapping& mapping,
                                              const std::string& path) {
  // On one node every placement holds without the kernel's help.
  if (!sole_node()) {
    if (auto refusal = placement_refusal()) return refusal;
    if (auto refusal = mover_refusal(placement, mapping)) return refusal;
  }
  if (placement == kAutoNextTouch) return next_touch_obstacle(path);
  // Pinning is all that a local policy adds; the others still place the pages without it.
  if (process_policy_of(placement) != ProcessPolicy::local) return std::nullopt;
  const auto obstacle = preload_obstacle(path);
  return obstacle && !has_own_openmp(path) ? obstacle : std::nullopt;
}

bool uses_balancer(const std::string& placement) {
  return process_policy_of(placement) == ProcessPolicy::kernel_default;
}

void set_memory_policy(const std::string& placement, const Mapping& mapping) {
  static const std::map<ProcessPolicy, int> kModes{{ProcessPolicy::kernel_default, MPOL_DEFAULT},
                                                   {ProcessPolicy::local, MPOL_LOCAL},
                                                   {ProcessPolicy::bind, MPOL_BIND},
                                                   {ProcessPolicy::interleave, MPOL_INTERLEAVE}};
  if (placement_refusal()) return;
  const std::unique_ptr<bitmask, decltype(&numa_bitmask_free)> nodes(numa_allocate_nodemask(),
                                                                     numa_bitmask_free);
  for (const int node : placement_nodes(placement, mapping)) numa_bitmask_setbit(nodes.get(), node);
  const int mode = kModes.at(process_policy_of(placement));
  if (set_mempolicy(mode, nodes->maskp, nodes->size + 1) != 0)
    throw InputError("cannot set the memory policy: {}; see 'numagauge doctor'", errno_text());
}

}  // namespace numagauge
