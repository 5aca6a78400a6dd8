// What must be alike for the figures of two runs to be alike.
#pragma once

#include <optional>
#include <string>

#include "results/records/records.hpp"

namespace numagauge {

// The same text for runs whose cluster and bank ids mean the same.
std::string topology_of(const MappingRecord& mapping);
// The hardware and its settings, by name.
Strings configuration_of(const Context& context);
// Whether the option is a list of words on the command line, such as the benchmarks, and no flag.
bool is_operand(const std::string& option);

// A setting's value, or nothing on a host that lacks it.
using Setting = std::optional<std::string>;
// Sizes of memory differ by a little from boot to boot, and that is no difference.
bool same_setting(const std::string& name, const Setting& first, const Setting& second);

}  // namespace numagauge
