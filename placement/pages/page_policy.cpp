#include "placement/pages/page_policy.hpp"

#include <numeric>

#include "topology/memory_policy.hpp"

namespace numagauge {

// The weights are in their lowest terms, so that equal placements compare equal.
NodeWeights to_nodes(const BankShares& banks, const Mapping& mapping) {
  NodeWeights nodes;
  for (const BankShare& share : banks) nodes[mapping.node_of_bank(share.bank)] += share.weight;
  int divisor = 0;
  for (const auto& [node, weight] : nodes) divisor = std::gcd(divisor, weight);
  for (auto& [node, weight] : nodes) weight /= divisor;
  return nodes;
}

NodeWeights start_nodes(const PagePolicy& policy, const Mapping& mapping, const Seat& owner,
                        const Seat& main_thread) {
  NodeWeights nodes = to_nodes(policy.banks(owner.cluster), mapping);
  if (!nodes.empty()) return nodes;
  const Seat& first_writer = policy.serial_start ? main_thread : owner;
  return {{mapping.machine().domain_of(first_writer.cpu).nearest, 1}};
}

std::optional<std::string> refusal_of_mover(const PageMover& mover) {
  if (auto refusal = mover.refusal()) return refusal;
  const std::string inherited = inherited_memory_policy().text;
  if (!mover.needs_default_policy || inherited.empty()) return std::nullopt;
  return fmt::format(
      "the inherited memory policy ({}) would decide where its pages go; start without numactl or "
      "--mem-bind",
      inherited);
}

}  // namespace numagauge
