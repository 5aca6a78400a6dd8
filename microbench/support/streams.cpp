#include "microbench/support/streams.hpp"

#include <algorithm>
#include <bit>

namespace numagauge::microbench {
namespace {

constexpr Bytes kWord = sizeof(std::uint64_t);

// A triad's sources hold whole numbers, so that it is exact whether it is fused or not.
std::uint64_t triad_word(Bytes origin, double factor) {
  const Bytes index = origin / kWord;
  return std::bit_cast<std::uint64_t>(factor * static_cast<double>(index));
}

std::uint64_t expected_output(Operation operation, Bytes origin, std::uint64_t stamp) {
  if (operation == Operation::write) return stamp;
  // Both of a triad's sources hold the same number.
  if (operation == Operation::triad) return triad_word(origin, 1 + kTriadFactor);
  // The others add up their sources, which are all alike.
  return (arrays_of(operation) - 1) * stream_word(origin);
}

}  // namespace

Run part_of(const Run& run, Bytes offset, Bytes length) {
  Run part{run.arrays, length, run.origin + offset};
  for (std::byte*& array : part.arrays) {
    if (array != nullptr) array += offset;
  }
  return part;
}

void fill_stream(Operation operation, std::span<std::byte> bytes, Bytes origin) {
  auto* words = reinterpret_cast<std::uint64_t*>(bytes.data());
  for (std::size_t word = 0; word < bytes.size() / kWord; ++word) {
    const Bytes at = origin + word * kWord;
    words[word] = operation == Operation::triad ? triad_word(at, 1) : stream_word(at);
  }
}

// The words rise by a constant step, so their sum is that of an arithmetic series.
std::uint64_t expected_sum(const Run& run) {
  const std::uint64_t count = run.bytes / kWord;
  return count * stream_word(run.origin) + count / 2 * (count - 1) * kStreamWordStep;
}

std::uint64_t expected_sum(const Run& run, const ScatteredLines& lines) {
  return lines.size() * expected_sum(part_of(run, 0, kStreamLine));
}

void spoil_output(Operation operation, const Run& run) {
  if (operation != Operation::read) std::fill_n(run.arrays[0], run.bytes, std::byte{0x55});
}

void check_output(Operation operation, const Run& run, std::uint64_t stamp) {
  if (operation == Operation::read) return;
  const auto* words = reinterpret_cast<const std::uint64_t*>(run.arrays[0]);
  for (std::size_t word = 0; word < run.bytes / kWord; ++word) {
    if (words[word] != expected_output(operation, run.origin + word * kWord, stamp)) wrong_data();
  }
}

void wrong_data() { throw WrongOutput("the data that it moved are wrong"); }

}  // namespace numagauge::microbench
