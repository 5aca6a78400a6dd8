// hwloc reports a preference as a binding, and does not know a binding that allows NUMA balancing,
// so this asks the kernel itself.
#include "topology/memory_policy.hpp"

#include <numaif.h>

#include <array>
#include <limits>
#include <map>
#include <optional>
#include <set>

#include "base/text.hpp"

namespace numagauge {
namespace {

// These are the kernel's values, which an older numaif.h lacks.
constexpr int kLocalMode = 4;
constexpr int kPreferredManyMode = 5;
constexpr int kWeightedInterleaveMode = 6;
constexpr int kBalancingFlag = 1 << 13;
constexpr int kRelativeNodesFlag = 1 << 14;
constexpr int kStaticNodesFlag = 1 << 15;

struct KernelPolicy {
  int mode_and_flags = 0;
  std::vector<int> nodes;
};

std::optional<KernelPolicy> ask_kernel(unsigned question) {
  constexpr int kMostNodes = 4096;  // four times the kernel's own limit
  constexpr int kWordBits = std::numeric_limits<unsigned long>::digits;
  std::array<unsigned long, kMostNodes / kWordBits> mask{};
  KernelPolicy answer;
  const long status =
      get_mempolicy(&answer.mode_and_flags, mask.data(), kMostNodes, nullptr, question);
  if (status != 0) return std::nullopt;
  for (int node = 0; node < kMostNodes; ++node) {
    const unsigned long bit = 1UL << (node % kWordBits);
    if ((mask[node / kWordBits] & bit) != 0) answer.nodes.push_back(node);
  }
  return answer;
}

// A relative policy counts through the nodes of the cpuset, and wraps around at their end.
std::vector<int> absolute_nodes(const std::vector<int>& positions) {
  const std::optional<KernelPolicy> cpuset = ask_kernel(MPOL_F_MEMS_ALLOWED);
  if (!cpuset || cpuset->nodes.empty()) return positions;
  std::set<int> nodes;
  for (const int position : positions) nodes.insert(cpuset->nodes[position % cpuset->nodes.size()]);
  return {nodes.begin(), nodes.end()};
}

std::string numactl_word(int mode) {
  static const std::map<int, std::string> words{
      {MPOL_BIND, "membind"},          {MPOL_PREFERRED, "preferred"},
      {MPOL_INTERLEAVE, "interleave"}, {kPreferredManyMode, "preferred-many"},
      {kLocalMode, "localalloc"},      {kWeightedInterleaveMode, "weighted-interleave"}};
  return words.contains(mode) ? words.at(mode) : "mode-" + std::to_string(mode);
}

}  // namespace

InheritedPolicy inherited_memory_policy() {
  const std::optional<KernelPolicy> answer = ask_kernel(0);
  if (!answer) return {};
  int mode = answer->mode_and_flags & ~(kBalancingFlag | kRelativeNodesFlag | kStaticNodesFlag);
  if (mode == MPOL_DEFAULT) return {};
  // Before Linux 5.14, local allocation is a preference for no node.
  if (mode == MPOL_PREFERRED && answer->nodes.empty()) mode = kLocalMode;

  InheritedPolicy policy{mode == MPOL_BIND, answer->nodes, numactl_word(mode)};
  const bool relative = (answer->mode_and_flags & kRelativeNodesFlag) != 0;
  if (relative) policy.nodes = absolute_nodes(policy.nodes);
  if (!policy.nodes.empty()) policy.text += "=" + format_ids(policy.nodes);
  return policy;
}

}  // namespace numagauge
