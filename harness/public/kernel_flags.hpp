// The flags that benchmark.hpp adds to Google Benchmark's.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "placement/pages/kernel.hpp"

namespace numagauge {

struct KernelFlags {
  // Throws InputError for a flag of ours with a bad value.
  static KernelFlags parse(const std::vector<std::string>& command);

  std::vector<std::string> placements;
  std::optional<PageKind> pages;
  std::vector<std::string> benchmark_arguments;
};

}  // namespace numagauge
