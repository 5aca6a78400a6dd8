// The traffic kernels, and the data by which their work is verified.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/names.hpp"
#include "microbench/support/scatter.hpp"

namespace numagauge::microbench {

// read: sum += a[i]    write: a[i] = stamp    copy: a[i] = b[i]    triad: a[i] = b[i] + 3 * c[i]
// add: a[i] = b[i] + c[i]    add_three: a[i] = b[i] + c[i] + d[i]
enum class Operation { read, write, copy, triad, add, add_three };
// The last two only serve the mixes of reads and writes, and users do not name them.
inline const Names<Operation> kOperationNames{"operation", {"read", "write", "copy", "triad"}};

enum class Stores {
  in_cache,  // plain stores, for a set that the caches hold
  // Plain stores, after a load from the same line. Some processors skip the read for a line that is
  // overwritten whole, and with the load the memory sees a read and a write on all of them.
  ordinary,
  non_temporal,  // they go past the caches, which makes the payload the traffic too
};

inline constexpr double kTriadFactor = 3;

// Each array is read or written once, so this times a run's length is its payload, as in STREAM.
constexpr std::size_t arrays_of(Operation operation) {
  if (operation == Operation::add_three) return 4;
  if (operation == Operation::triad || operation == Operation::add) return 3;
  return operation == Operation::copy ? 2 : 1;
}
// The first array is the target, unless nothing is written.
constexpr bool is_source(Operation operation, std::size_t array) {
  return array > 0 || operation == Operation::read;
}

// Runs start on, and are a multiple of, this many bytes.
inline constexpr Bytes kStreamGrain = 512;

using Arrays = std::array<std::byte*, 4>;

struct Run {
  Arrays arrays{};
  Bytes bytes = 0;
  Bytes origin = 0;  // how far into the arrays it starts, on which their content depends
};

Run part_of(const Run& run, Bytes offset, Bytes length);

// Returns a read's sum.
std::uint64_t run_stream(Operation operation, const Run& run, Stores stores, std::uint64_t stamp);
// The same for some lines of the run.
std::uint64_t run_scattered(Operation operation, const Run& run, const ScatteredLines& lines,
                            Stores stores, std::uint64_t stamp);

// The content of any array of that operation, before it has run.
void fill_stream(Operation operation, std::span<std::byte> bytes, Bytes origin);
// The word at that origin, for all but triad. An odd step makes every word of an array differ.
inline constexpr std::uint64_t kStreamWordStep = 0x9e3779b97f4a7c15;
constexpr std::uint64_t stream_word(Bytes origin) {
  return (origin / sizeof(std::uint64_t) + 1) * kStreamWordStep;
}
// What run_stream and run_scattered return for a read.
std::uint64_t expected_sum(const Run& run);
std::uint64_t expected_sum(const Run& run, const ScatteredLines& lines);
// Spoils the output, so that `check_output` can tell this sample's work from an earlier one's.
void spoil_output(Operation operation, const Run& run);
// Throws Invalid.
void check_output(Operation operation, const Run& run, std::uint64_t stamp);
[[noreturn]] void wrong_data();

}  // namespace numagauge::microbench
