#include "apps/srg/reference.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "base/stop.hpp"

namespace numagauge::srg {
namespace {

// The sum of the 27 voxels around each voxel of a row.
void read_sums(const Scan& scan, std::size_t y, std::size_t z, std::vector<double>& sums) {
  const auto [width, height, depth] = scan.shape().size;
  const Triple planes = with_neighbours(z, depth);
  std::vector<double> squares(width);
  std::array<std::vector<double>, 3> rows;
  for (const std::size_t row : with_neighbours(y, height)) {
    for (std::size_t plane = 0; plane < 3; ++plane) scan.read_row(row, planes[plane], rows[plane]);
    for (std::size_t x = 0; x < width; ++x) squares[x] += rows[0][x] + rows[1][x] + rows[2][x];
  }
  sums.resize(width);
  for (std::size_t x = 0; x < width; ++x) {
    const auto [left, middle, right] = with_neighbours(x, width);
    sums[x] = squares[left] + squares[middle] + squares[right];
  }
}

Mask eligible_voxels(const Scan& scan, const Range& range, Criterion criterion) {
  const auto [width, height, depth] = scan.shape().size;
  Mask mask(scan.shape().size);
  std::vector<double> measures;
  for (std::size_t z = 0; z < depth; ++z) {
    for (std::size_t y = 0; y < height; ++y) {
      check_stop();
      if (criterion == Criterion::mean) {
        read_sums(scan, y, z, measures);
      } else {
        scan.read_row(y, z, measures);
      }
      for (std::size_t first = 0; first < width; first += kWordBits) {
        std::uint64_t bits = 0;
        for (std::size_t x = first; x < std::min(first + kWordBits, width); ++x) {
          const bool belongs = range.holds(scan.scaled(measures[x], criterion));
          bits |= std::uint64_t{belongs} << (x - first);
        }
        mask.set_word(first, y, z, bits);
      }
    }
  }
  return mask;
}

// Adds one voxel of each run that the row has between `begin` and `end`.
void add_runs(const Mask& unreached, std::size_t begin, std::size_t end, std::size_t y,
              std::size_t z, std::vector<Triple>& waiting) {
  std::size_t x = begin;
  while (x < end) {
    const std::uint64_t ahead = unreached.bits_from(x, y, z);
    if ((ahead & 1) == 0) {
      x += std::countr_zero(ahead);
    } else {
      waiting.push_back({x, y, z});
      x += std::countr_one(ahead);
    }
  }
}

}  // namespace

Mask flood_fill(const Scan& scan, const Start& start, Criterion criterion) {
  const Triple& size = scan.shape().size;
  Mask unreached = eligible_voxels(scan, start.range, criterion);
  Mask region(size);
  std::vector<Triple> waiting{start.seed};
  while (!waiting.empty()) {
    check_stop();
    const auto [x, y, z] = waiting.back();
    waiting.pop_back();
    if (!unreached.at(x, y, z)) continue;

    std::size_t begin = x;
    while (begin > 0 && unreached.at(begin - 1, y, z)) --begin;
    std::size_t end = begin;
    for (; unreached.at(end, y, z); ++end) {
      unreached.flip(end, y, z);
      region.flip(end, y, z);
    }
    if (y > 0) add_runs(unreached, begin, end, y - 1, z, waiting);
    if (y + 1 < size[kY]) add_runs(unreached, begin, end, y + 1, z, waiting);
    if (z > 0) add_runs(unreached, begin, end, y, z - 1, waiting);
    if (z + 1 < size[kZ]) add_runs(unreached, begin, end, y, z + 1, waiting);
  }
  return region;
}

}  // namespace numagauge::srg
