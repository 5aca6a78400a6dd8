#include "results/compare/configuration.hpp"

#include <cmath>

namespace numagauge {
namespace {

constexpr std::string_view kMemoryOfNode = "memory of node";
// The kernel keeps a varying part of a node for itself. One missing DIMM of 24 is 4%, so raising
// this would hide it.
constexpr double kMemoryTolerance = 0.03;

bool nearly_same_size(const std::string& first, const std::string& second) {
  try {
    const double ratio =
        static_cast<double>(parse_size(first)) / static_cast<double>(parse_size(second));
    return std::abs(ratio - 1) < kMemoryTolerance;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::string topology_of(const MappingRecord& mapping) {
  std::string text = mapping.layout;
  for (const ClusterRecord& cluster : mapping.clusters)
    text += fmt::format(" c{}:{}:{}", cluster.cpus.size(), cluster.bank, cluster.socket);
  for (const BankRecord& bank : mapping.banks) text += fmt::format(" b{}", bank.node);
  return text;
}

Strings configuration_of(const Context& context) {
  const MappingRecord& mapping = context.mapping;
  Strings configuration = context.settings;
  configuration.insert({{"processor", mapping.machine.model},
                        {"layout", mapping.layout},
                        {"sockets", std::to_string(mapping.machine.sockets)},
                        {"cores", std::to_string(mapping.machine.cores)},
                        {"cpus", std::to_string(mapping.machine.cpus)},
                        {"memory nodes", std::to_string(mapping.machine.nodes)}});
  for (const BankRecord& bank : mapping.banks) {
    // An imported run does not know the sizes.
    if (bank.bytes == 0) continue;
    configuration[fmt::format("{} {}", kMemoryOfNode, bank.node)] = format_size(bank.bytes);
  }
  return configuration;
}

bool is_operand(const std::string& option) { return option == "benchmarks" || option == "program"; }

bool same_setting(const std::string& name, const Setting& first, const Setting& second) {
  // An expect file says that a setting must be absent by giving it an empty value.
  if (first.value_or("") == second.value_or("")) return true;
  return first && second && name.starts_with(kMemoryOfNode) && nearly_same_size(*first, *second);
}

}  // namespace numagauge
