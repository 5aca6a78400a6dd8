// The thesis's kernels, which take one voxel at a time.
#include "apps/srg/kernels.hpp"

#include <cstring>

#include "apps/srg/bits.hpp"

namespace numagauge::srg {
namespace {

std::byte bit_in_byte(std::size_t voxel) { return static_cast<std::byte>(1U << (voxel % 8)); }

bool has_voxel(const std::byte* mask, std::size_t voxel) {
  return (mask[voxel / 8] & bit_in_byte(voxel)) != std::byte{0};
}

void add_voxel(std::byte* mask, std::size_t voxel) { mask[voxel / 8] |= bit_in_byte(voxel); }

// The sum of the 3x3x3 voxels that begin at `corner`, in the order of Scan::measure.
template <typename Voxel>
double sum_of_cube(const Voxel* corner, std::size_t row, std::size_t plane) {
  const auto line = [=](std::size_t at) {
    return static_cast<double>(corner[at]) + static_cast<double>(corner[at + plane]) +
           static_cast<double>(corner[at + 2 * plane]);
  };
  const auto square = [=](std::size_t at) {
    return line(at) + line(at + row) + line(at + 2 * row);
  };
  return square(0) + square(1) + square(2);
}

template <typename Voxel>
void test_each_voxel(const VoxelTest& test, const BlockShape& shape, const Voxel* voxels,
                     std::size_t planes, std::byte* mask) {
  const std::size_t row = shape.row_voxels();
  const std::size_t plane = row * row;
  for (std::size_t z = 0; z < planes; ++z) {
    for (std::size_t y = 0; y < shape.edge; ++y) {
      for (std::size_t x = 0; x < shape.edge; ++x) {
        const Voxel* voxel = voxels + z * plane + y * row + x;
        const double value = shape.halo == 0 ? static_cast<double>(*voxel)
                                             : sum_of_cube(voxel, row, plane) / kVoxelsInMean;
        if (test.range.holds(test.volume.scaled(value)))
          add_voxel(mask, (z * shape.width + y) * shape.width + x);
      }
    }
  }
}

}  // namespace

void test_scalar(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* mask) {
  std::memset(mask, 0, planes * shape.mask_plane_bytes());
  with_voxel_type(test.volume.type, [&]<typename Voxel>(Voxel /*zero*/) {
    test_each_voxel(test, shape, reinterpret_cast<const Voxel*>(voxels), planes, mask);
  });
}

std::uint64_t grow_scalar(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::vector<std::uint32_t>& queue) {
  // The width is a power of two, so a voxel's number is its z, y and x as fields of so many bits.
  const int field_bits = std::countr_zero(shape.width);
  const auto visit = [&](std::uint32_t voxel) {
    if (!has_voxel(eligible, voxel) || has_voxel(region, voxel)) return;
    add_voxel(region, voxel);
    queue.push_back(voxel);
  };
  std::uint64_t gained_planes = 0;
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t voxel = queue[next];
    gained_planes |= bit(voxel >> (kZ * field_bits));
    for (const std::size_t axis : kAxes) {
      const std::uint32_t step = 1U << (axis * field_bits);
      const std::uint32_t coordinate = (voxel >> (axis * field_bits)) & (shape.width - 1);
      if (coordinate > 0) visit(voxel - step);
      if (coordinate + 1 < shape.edge) visit(voxel + step);
    }
  }
  queue.clear();
  return gained_planes;
}

}  // namespace numagauge::srg
