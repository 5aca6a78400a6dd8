// Within one block: which voxels meet the criterion, and which of those the seeds reach.
// Both are bit masks of `width` by `width` bits a plane, with x changing fastest.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "apps/srg/blocks.hpp"
#include "apps/srg/criterion.hpp"

namespace numagauge::srg {

// The thesis's queue of voxels, or ours, which grows whole planes by shifts and ANDs.
enum class Kernel { scalar, simd };

// Both write the mask of the eligible voxels of some planes. `voxels` starts at the first of the
// planes, or at the halo plane before it.
void test_scalar(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* mask);
void test_simd(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
               std::size_t planes, std::byte* mask);

// Both grow the region from the seeds that it already holds, and return a bit for each plane that
// has gained voxels. The region needs a clear plane on either side. `queue` holds the bit numbers
// of the seeds and is left empty; `seeded_planes` has a bit for each plane with a seed.
std::uint64_t grow_scalar(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::vector<std::uint32_t>& queue);
std::uint64_t grow_simd(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded_planes);

// The region's voxels at either end of x: a word for each z, with a bit for each y.
struct EndColumns {
  std::array<std::uint64_t, kLargestEdge> low;
  std::array<std::uint64_t, kLargestEdge> high;
};
// Writes the words of the given planes only.
void read_end_columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                      EndColumns& columns);

}  // namespace numagauge::srg
