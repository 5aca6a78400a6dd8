#include "launch/exec/process_memory.hpp"

#include <gnu/libc-version.h>
#include <numa.h>
#include <numaif.h>
#include <sys/prctl.h>

#include <cstring>
#include <map>
#include <memory>
#include <numeric>

#include "base/files.hpp"

namespace numagauge {
namespace {

constexpr int kWeightedInterleave = 6;  // headers before Linux 6.9 lack its name
constexpr const char* kWeightFileStem = "/sys/kernel/mm/mempolicy/weighted_interleave/node";
constexpr const char* kFirstGlibcWithHugeMalloc = "2.35";

int kernel_mode(const MemoryPolicy& policy) {
  static const std::map<MemoryMode, int> kKernelModes{{MemoryMode::kernel_default, MPOL_DEFAULT},
                                                      {MemoryMode::local, MPOL_LOCAL},
                                                      {MemoryMode::bind, MPOL_BIND},
                                                      {MemoryMode::preferred, MPOL_PREFERRED},
                                                      {MemoryMode::interleave, MPOL_INTERLEAVE}};
  return policy.has_weights() ? kWeightedInterleave : kKernelModes.at(policy.mode);
}

}  // namespace

std::vector<int> MemoryPolicy::node_ids() const {
  std::vector<int> ids;
  for (const auto& [node, weight] : nodes) ids.push_back(node);
  return ids;
}

std::string command_for_weights(const MemoryPolicy& policy) {
  std::vector<std::string> commands;
  for (const auto& [node, weight] : policy.nodes)
    commands.push_back(fmt::format("echo {} > {}{}", weight, kWeightFileStem, node));
  return join(commands, "; ");
}

std::optional<std::string> weights_refusal(const MemoryPolicy& policy) {
  if (!policy.has_weights()) return std::nullopt;
  NodeWeights table;
  int divisor = 0;
  for (const int node : policy.node_ids()) {
    const auto text = read_setting(kWeightFileStem + std::to_string(node));
    if (!text) {
      return "a whole process can have weights only on Linux 6.9 or later; use numagauge::Placer "
             "in the program, which needs neither that nor root";
    }
    table[node] = static_cast<int>(to_integer(*text).value_or(1));
    divisor = std::gcd(divisor, table[node]);
  }
  for (auto& [node, weight] : table) weight /= std::max(divisor, 1);
  if (table == policy.nodes) return std::nullopt;
  return "the kernel's weights, which all processes share, are in another ratio; as root: " +
         command_for_weights(policy);
}

void set_memory_policy(const MemoryPolicy& policy) {
  if (placement_refusal()) return;
  const std::unique_ptr<bitmask, decltype(&numa_bitmask_free)> nodes(numa_allocate_nodemask(),
                                                                     numa_bitmask_free);
  for (const int node : policy.node_ids()) numa_bitmask_setbit(nodes.get(), node);
  if (set_mempolicy(kernel_mode(policy), nodes->maskp, nodes->size + 1) != 0)
    throw InputError("cannot set the memory policy: {}; see 'numagauge doctor'", errno_text());
}

std::optional<std::string> program_huge_page_refusal() {
  if (auto refusal = huge_page_refusal()) return refusal;
  const bool can_malloc_ask = strverscmp(gnu_get_libc_version(), kFirstGlibcWithHugeMalloc) >= 0;
  if (can_malloc_ask || huge_page_setting("enabled") == "always") return std::nullopt;
  return fmt::format(
      "the kernel gives huge pages only on request, and malloc can ask only from glibc {}; as "
      "root: echo always > /sys/kernel/mm/transparent_hugepage/enabled",
      kFirstGlibcWithHugeMalloc);
}

std::string tunables_for_huge_pages() {
  const std::string wanted = "glibc.malloc.hugetlb=1";
  const auto users = environment("GLIBC_TUNABLES");
  return users ? *users + ":" + wanted : wanted;
}

void set_page_size(PageKind pages) {
  if (pages == PageKind::huge) {
    setenv("GLIBC_TUNABLES", tunables_for_huge_pages().c_str(), 1);
  } else if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) != 0) {
    throw InputError("cannot turn huge pages off: {}; leave --pages out", errno_text());
  }
}

}  // namespace numagauge
