#include "results/records/resume.hpp"

#include <algorithm>

namespace numagauge {
namespace {

std::optional<std::string> first_difference(const Strings& earlier, const Strings& now,
                                            std::string_view prefix) {
  Strings both = earlier;
  both.insert(now.begin(), now.end());
  for (const auto& [key, ignored] : both) {
    const std::string was = lookup(earlier, key);
    const std::string is = lookup(now, key);
    if (was != is)
      return fmt::format("{}{} was {} and is now {}", prefix, key, was.empty() ? "not set" : was,
                         is.empty() ? "not set" : is);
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

}  // namespace

std::optional<std::string> context_difference(const Context& earlier, const Context& now) {
  const auto options = [](const Context& context) {
    Strings named;
    for (const auto& [flag, value] : context.options)
      named[flag == "benchmarks" ? "the list of benchmarks" : "--" + flag] = value;
    return named;
  };
  for (const auto& difference :
       {first_difference({{"host", earlier.host_name}}, {{"host", now.host_name}}, "the "),
        first_difference(options(earlier), options(now), ""),
        first_difference(mapping_facts(earlier.mapping), mapping_facts(now.mapping),
                         "the mapping's "),
        first_difference(earlier.settings, now.settings, "the setting "),
        first_difference(earlier.build, now.build, "numagauge's ")}) {
    if (difference) return difference;
  }
  return std::nullopt;
}

std::optional<std::string> plan_difference(const std::vector<BenchmarkInfo>& earlier,
                                           const std::vector<BenchmarkInfo>& now) {
  if (earlier.size() != now.size())
    return fmt::format("it had {} and now has {}", count_of(earlier.size(), "benchmark"),
                       now.size());
  for (std::size_t index = 0; index < now.size(); ++index) {
    if (auto difference =
            first_difference(earlier[index].inputs, now[index].inputs, "the checksum of "))
      return difference;
    const auto& was = earlier[index].cases;
    const auto& is = now[index].cases;
    const auto [old_case, new_case] =
        std::mismatch(was.begin(), was.end(), is.begin(), is.end(),
                      [](const auto& a, const auto& b) { return a.name == b.name; });
    if (old_case != was.end())
      return fmt::format("{} no longer has the case {}", earlier[index].name, old_case->name);
    if (new_case != is.end())
      return fmt::format("{} has the new case {}", now[index].name, new_case->name);
  }
  return std::nullopt;
}

}  // namespace numagauge
