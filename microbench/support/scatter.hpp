// A random order of a slice's cache lines that visits each line once before it repeats any.
//
// Why this is sound: lines drawn independently would often come again while a cache still holds
// them, and a quarter of a memory-sized set would be hits. So the slice is seen as a table with a
// line in each cell. A pass takes one line from every column, in a shuffled order of columns and
// each in a random row, and the next pass takes the lines one row further down.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/text.hpp"

namespace numagauge::microbench {

// The kernels move lines of this size, whatever the processor's own.
inline constexpr Bytes kStreamLine = 64;

// The offsets of one pass's lines.
struct ScatteredLines {
  std::span<const Bytes> first_pass;
  Bytes shift = 0;
  Bytes table_bytes = 0;

  std::size_t size() const { return first_pass.size(); }
  Bytes operator[](std::size_t index) const {
    const Bytes offset = first_pass[index] + shift;
    return offset < table_bytes ? offset : offset - table_bytes;
  }
};

class Scatter {
 public:
  // Covers all of so many bytes but a remainder of less than one pass.
  explicit Scatter(Bytes bytes);

  Bytes bytes_per_pass() const { return first_pass_.size() * kStreamLine; }
  // The result lives as long as the Scatter.
  ScatteredLines pass(std::uint64_t number) const;

 private:
  std::vector<Bytes> first_pass_;
  std::uint64_t rows_;
};

}  // namespace numagauge::microbench
