#include "placement/pages/range_policy.hpp"

#include <numa.h>
#include <numaif.h>

#include <memory>

#include "topology/memory_policy.hpp"

namespace numagauge {
namespace {

// MPOL_F_STATIC_NODES, which older versions of libnuma do not name.
constexpr int kStaticNodes = 1 << 15;
// A binding to every node that the process may use takes the nearest, as the default policy does.
constexpr int kMarkingMode = MPOL_BIND | kStaticNodes;

void set_policy_without_nodes(std::span<std::byte> range, int mode) {
  mbind(range.data(), range.size(), mode, nullptr, 0, 0);
}

}  // namespace

// A policy from numactl keeps the balancer away by itself, and must go on steering new pages.
void keep_in_place(std::span<std::byte> range) {
  const bool has_inherited_policy = !inherited_memory_policy().text.empty();
  set_policy_without_nodes(range, has_inherited_policy ? MPOL_DEFAULT : MPOL_LOCAL);
}

void forget_policy(std::span<std::byte> range) { set_policy_without_nodes(range, MPOL_DEFAULT); }

bool mark_range(std::span<std::byte> range) {
  const std::unique_ptr<bitmask, decltype(&numa_bitmask_free)> nodes(numa_get_membind(),
                                                                     numa_bitmask_free);
  // The kernel reads one bit fewer than it is told.
  return mbind(range.data(), range.size(), kMarkingMode, nodes->maskp, nodes->size + 1, 0) == 0;
}

bool is_marked(const std::byte* address) {
  int mode = MPOL_DEFAULT;
  get_mempolicy(&mode, nullptr, 0, const_cast<std::byte*>(address), MPOL_F_ADDR);
  return mode == kMarkingMode;
}

}  // namespace numagauge
