#include "microbench/support/streams.hpp"

#include <bit>

namespace numagauge::microbench {
namespace {

// Whole numbers, so that the triad is exact whether it is fused or not.
double stream_number(Bytes origin) { return static_cast<double>(origin >> 3); }

}  // namespace

void fill_stream(Operation operation, std::span<std::byte> bytes, Bytes origin) {
  auto* words = reinterpret_cast<std::uint64_t*>(bytes.data());
  for (Bytes at = 0; at + 8 <= bytes.size(); at += 8) {
    words[at / 8] = operation == Operation::triad
                        ? std::bit_cast<std::uint64_t>(stream_number(origin + at))
                        : stream_word(origin + at);
  }
}

std::uint64_t expected_sum(const Run& run) {
  const std::uint64_t count = run.bytes / 8;
  return count * stream_word(run.origin) + count / 2 * (count - 1) * stream_word(0);
}

void spoil_output(Operation operation, const Run& run) {
  if (operation != Operation::read) std::fill_n(run.arrays[0], run.bytes, std::byte{0x55});
}

void check_output(Operation operation, const Run& run, std::uint64_t stamp) {
  const auto* words = reinterpret_cast<const std::uint64_t*>(run.arrays[0]);
  for (Bytes at = 0; operation != Operation::read && at < run.bytes; at += 8) {
    std::uint64_t expected = operation == Operation::write ? stamp : stream_word(run.origin + at);
    if (operation == Operation::triad)
      expected = std::bit_cast<std::uint64_t>(4 * stream_number(run.origin + at));
    if (words[at / 8] != expected) wrong_data();
  }
}

void wrong_data() { throw WrongOutput("the data that it moved are wrong"); }

}  // namespace numagauge::microbench
