// A serial reference that is kept as one checksum a row, which spares the memory of a whole output.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

// Writes row `y` of the reference. Rows are asked for in order, from the first.
using RowMaker = std::function<void(std::size_t y, std::byte* row)>;

class RowChecksums {
 public:
  // Only the first call does the work.
  void prepare(std::size_t rows, Bytes row_bytes, const RowMaker& make_row);
  // Throws Invalid unless the row is the reference's.
  void check(std::size_t y, const std::byte* row) const;

 private:
  std::vector<std::uint64_t> sums_;
  Bytes row_bytes_ = 0;
};

}  // namespace numagauge
