#include "results/records/resume.hpp"

#include <algorithm>
#include <array>

#include "results/records/codec.hpp"

namespace numagauge {
namespace {

// An empty value is as good as none.
std::string value_or_not_set(const Strings& values, const std::string& key) {
  const std::string value = lookup(values, key).value_or("");
  return value.empty() ? "not set" : as_stored(value);
}

std::optional<std::string> first_difference(const Strings& earlier, const Strings& now,
                                            std::string_view prefix) {
  Strings both = earlier;
  both.insert(now.begin(), now.end());
  for (const auto& [key, ignored] : both) {
    const std::string was = value_or_not_set(earlier, key);
    const std::string is = value_or_not_set(now, key);
    if (was != is) return fmt::format("{}{} was {} and is now {}", prefix, key, was, is);
  }
  return std::nullopt;
}

Strings mapping_facts(const MappingRecord& mapping) {
  Strings facts{{"processor", mapping.machine.model},
                {"layout", mapping.layout},
                {"channels", std::to_string(mapping.channels)},
                {"scratchpad", exact_size(mapping.scratchpad_bytes)}};
  for (const ClusterRecord& cluster : mapping.clusters) {
    facts[fmt::format("cluster {}", cluster.id)] =
        fmt::format("CPUs {} with bank {}", format_ids(cluster.cpus), cluster.bank);
  }
  for (const BankRecord& bank : mapping.banks)
    facts[fmt::format("bank {}", bank.id)] = fmt::format("node {}", bank.node);
  return facts;
}

Strings options_as_typed(const Context& context) {
  Strings options;
  for (const auto& [flag, value] : context.options) {
    const std::string name = flag == "benchmarks" ? "the list of benchmarks" : "--" + flag;
    options[name] = value;
  }
  return options;
}

std::optional<std::string> input_difference(const BenchmarkInfo& earlier,
                                            const BenchmarkInfo& now) {
  Strings checksums = now.inputs;
  for (const auto& [file, former_checksum] : now.former_inputs) {
    if (lookup(earlier.inputs, file) == former_checksum) checksums[file] = former_checksum;
  }
  return first_difference(earlier.inputs, checksums, "the checksum of ");
}

// Only the names count: a case's facts and warnings do not change what its samples measure.
std::optional<std::string> case_difference(const BenchmarkInfo& earlier, const BenchmarkInfo& now) {
  const auto [old_case, new_case] = std::ranges::mismatch(
      earlier.cases, now.cases,
      [](const CaseInfo& first, const CaseInfo& second) { return first.name == second.name; });
  if (old_case != earlier.cases.end())
    return fmt::format("{} no longer has the case {}", earlier.name, old_case->name);
  if (new_case != now.cases.end())
    return fmt::format("{} has the new case {}", now.name, new_case->name);
  return std::nullopt;
}

}  // namespace

std::optional<std::string> context_difference(const Context& earlier, const Context& now) {
  const std::array differences{
      first_difference({{"host", earlier.host_name}}, {{"host", now.host_name}}, "the "),
      first_difference(options_as_typed(earlier), options_as_typed(now), ""),
      first_difference(mapping_facts(earlier.mapping), mapping_facts(now.mapping),
                       "the mapping's "),
      first_difference(earlier.settings, now.settings, "the setting "),
      first_difference(earlier.build, now.build, "numagauge's ")};
  for (const std::optional<std::string>& difference : differences) {
    if (difference) return difference;
  }
  return std::nullopt;
}

std::optional<std::string> plan_difference(const std::vector<BenchmarkInfo>& earlier,
                                           const std::vector<BenchmarkInfo>& now) {
  if (earlier.size() != now.size()) {
    return fmt::format("it had {} and now has {}", count_of(earlier.size(), "benchmark"),
                       now.size());
  }
  for (std::size_t index = 0; index < now.size(); ++index) {
    if (auto input = input_difference(earlier[index], now[index])) return input;
    if (auto changed_case = case_difference(earlier[index], now[index])) return changed_case;
  }
  return std::nullopt;
}

}  // namespace numagauge
