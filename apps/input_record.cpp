#include "apps/input_record.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/checksum.hpp"
#include "base/files.hpp"
#include "base/random.hpp"
#include "results/records/codec.hpp"

namespace numagauge {
namespace {

// The checksum that version 0.1.0 stored. It is kept only so that its runs can be resumed, and must
// not change.
std::uint64_t former_checksum(std::span<const std::byte> content) {
  using Lanes = std::array<std::uint64_t, 4>;
  Lanes sums{1, 2, 3, 4};
  for (std::size_t offset = 0; offset < content.size(); offset += sizeof(Lanes)) {
    Lanes words{};
    std::memcpy(words.data(), &content[offset], std::min(sizeof(Lanes), content.size() - offset));
    for (std::size_t lane = 0; lane < sums.size(); ++lane) {
      const std::uint64_t product = (sums[lane] ^ words[lane]) * 0x9e3779b97f4a7c15;
      sums[lane] = product ^ (product >> 29);
    }
  }
  std::uint64_t result = content.size();
  for (const std::uint64_t sum : sums) result = mix(result ^ sum);
  return result;
}

}  // namespace

void record_input(BenchmarkInfo& benchmark, const std::string& path,
                  std::span<const std::byte> content) {
  const std::string name = as_stored(file_name(path));
  benchmark.inputs[name] = fmt::format("xxh3:{:016x}", checksum(content.data(), content.size()));
  benchmark.former_inputs[name] = fmt::format("{:016x}", former_checksum(content));
}

}  // namespace numagauge
