#include "apps/srg/reference.hpp"

#include <algorithm>
#include <bit>

#include "base/stop.hpp"

namespace numagauge::srg {
namespace {

std::array<std::size_t, 3> around(std::size_t at, std::size_t size) {
  return {std::max<std::size_t>(at, 1) - 1, at, std::min(at + 1, size - 1)};
}

void sum_row(const Scan& scan, std::size_t y, std::size_t z, std::vector<double>& sums) {
  const Triple& size = scan.shape().size;
  std::vector<double> columns(size[0]);
  std::array<std::vector<double>, 3> rows;
  for (const std::size_t row : around(y, size[1])) {
    for (std::size_t plane = 0; plane < 3; ++plane)
      scan.read_row(row, around(z, size[2])[plane], rows[plane]);
    for (std::size_t x = 0; x < size[0]; ++x) columns[x] += rows[0][x] + rows[1][x] + rows[2][x];
  }
  sums.resize(size[0]);
  for (std::size_t x = 0; x < size[0]; ++x)
    sums[x] = columns[around(x, size[0])[0]] + columns[x] + columns[around(x, size[0])[2]];
}

Mask eligible(const Scan& scan, const Range& range, Criterion criterion) {
  const Triple& size = scan.shape().size;
  Mask mask(size);
  std::vector<double> row;
  for (std::size_t z = 0; z < size[2]; ++z) {
    for (std::size_t y = 0; y < size[1]; ++y) {
      check_stop();
      criterion == Criterion::mean ? sum_row(scan, y, z, row) : scan.read_row(y, z, row);
      for (std::size_t first = 0; first < size[0]; first += 64) {
        std::uint64_t bits = 0;
        for (std::size_t x = first; x < std::min(first + 64, size[0]); ++x)
          bits |= std::uint64_t{range.holds(scan.scaled(row[x], criterion))} << (x - first);
        mask.add(first, y, z, bits);
      }
    }
  }
  return mask;
}

}  // namespace

Mask flood_fill(const Scan& scan, const Start& start, Criterion criterion) {
  const Triple& size = scan.shape().size;
  Mask open = eligible(scan, start.range, criterion);
  Mask region(size);
  for (std::vector<Triple> waiting{start.seed}; !waiting.empty();) {
    check_stop();
    auto [left, y, z] = waiting.back();
    waiting.pop_back();
    if (!open.at(left, y, z)) continue;
    while (left > 0 && open.at(left - 1, y, z)) --left;
    std::size_t right = left;
    for (; open.at(right, y, z); ++right) {
      open.flip(right, y, z);
      region.flip(right, y, z);
    }
    // Off the edge, an index wraps round to a large one.
    for (const auto& [row, plane] : {std::pair(y - 1, z), {y + 1, z}, {y, z - 1}, {y, z + 1}}) {
      for (std::size_t x = left; row < size[1] && plane < size[2] && x < right;) {
        const std::uint64_t ahead = open.run(x, row, plane);
        if ((ahead & 1) != 0) waiting.push_back({x, row, plane});
        x += (ahead & 1) != 0 ? std::countr_one(ahead) : std::countr_zero(ahead);
      }
    }
  }
  return region;
}

}  // namespace numagauge::srg
