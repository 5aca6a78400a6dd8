#include "apps/input_record.hpp"

#include <fmt/format.h>

#include "base/checksum.hpp"
#include "base/files.hpp"

namespace numagauge {

void record_input(BenchmarkInfo& benchmark, const std::string& path,
                  std::span<const std::byte> content) {
  benchmark.inputs[file_name(path)] =
      fmt::format("{:016x}", checksum(content.data(), content.size()));
}

}  // namespace numagauge
