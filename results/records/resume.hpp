#pragma once

#include <optional>
#include <string>

#include "results/records/records.hpp"

namespace numagauge {

// Samples may be pooled only from one machine, mapping and set of options. These name the first
// difference, as in "--size was 1GiB and is now 2GiB".
std::optional<std::string> context_difference(const Context& earlier, const Context& now);
std::optional<std::string> plan_difference(const std::vector<BenchmarkInfo>& earlier,
                                           const std::vector<BenchmarkInfo>& now);

}  // namespace numagauge
