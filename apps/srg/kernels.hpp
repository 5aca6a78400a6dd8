// Within one block: which voxels meet the criterion, and which of those the seeds reach.
// Both are bit masks of `width` by `width` bits a plane, x fastest.
#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include "apps/srg/blocks.hpp"
#include "base/names.hpp"

namespace numagauge::srg {

// The thesis's queue of voxels, or ours, which grows whole planes by shifts and ANDs.
enum class Kernel { scalar, simd };
inline const Names<Kernel> kKernelNames{"kernel", {"scalar", "simd"}};

// What the sum of 27 voxels is held in.
template <typename Voxel>
using SumOf = std::conditional_t<sizeof(Voxel) <= 2, std::int32_t, double>;

struct VoxelTest {
  VoxelTest(const Scan& scan, const Start& start, Criterion chosen);

  VolumeShape volume;
  Criterion criterion;
  Range range;
  // The least and greatest stored value, or sum, that scales into the range, as its bytes. Vector
  // code compares with these, and so agrees with the definition without scaling a voxel.
  std::array<std::uint64_t, 2> bounds{};

  template <typename T>
  T bound(std::size_t which) const {
    T value{};
    std::memcpy(&value, &bounds[which], sizeof(T));
    return value;
  }
};

// `voxels` starts at the first of the planes, or at the halo plane before it.
void test_scalar(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* bits);
void test_simd(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
               std::size_t planes, std::byte* bits);

// Both return a bit for each plane that has gained voxels, and need a clear plane on either side of
// the region. `queue` holds the new voxels' bit numbers, and `seeded` a bit for each plane with
// any.
std::uint64_t grow_scalar(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::vector<std::uint32_t>& queue);
std::uint64_t grow_simd(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded);

// For each plane in `planes`, the bits at x = 0 and at x = edge - 1 of its rows.
void read_columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                  std::uint64_t* near, std::uint64_t* far);

}  // namespace numagauge::srg
