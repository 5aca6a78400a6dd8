#include "apps/row_checksums.hpp"

#include "base/checksum.hpp"
#include "base/error.hpp"
#include "base/stop.hpp"

namespace numagauge {

void RowChecksums::prepare(std::size_t rows, Bytes row_bytes, const RowMaker& make_row) {
  if (sums_.size() == rows) return;
  row_bytes_ = row_bytes;
  std::vector<std::byte> row(row_bytes);
  for (std::size_t y = sums_.size(); y < rows; ++y) {
    check_stop();
    make_row(y, row.data());
    sums_.push_back(checksum(row.data(), row_bytes));
  }
}

void RowChecksums::check(std::size_t y, const std::byte* row) const {
  if (checksum(row, row_bytes_) != sums_.at(y))
    throw WrongOutput("row {} of the output differs from the serial reference", y);
}

}  // namespace numagauge
