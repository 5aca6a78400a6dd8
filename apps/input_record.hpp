// A run records a checksum of each file that it read, so that --resume can refuse a changed one.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "results/records/records.hpp"

namespace numagauge {

// `content` is what the file decoded to.
void record_input(BenchmarkInfo& benchmark, const std::string& path,
                  std::span<const std::byte> content);

}  // namespace numagauge
