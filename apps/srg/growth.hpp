// A region growing from block to block.
//
// The thesis's pseudo-code passes over a block once it has been visited, which loses a region that
// leaves a block and comes back. Here a block runs again whenever new seeds reach it. Each block
// publishes the voxels that it has reached on its six faces, and tells the neighbour beyond a face
// that has gained. One atomic word a block holds that news and whether the block is queued or
// running, so that it never runs on two cores at once.
//
// Faces are written and read with relaxed order. That is enough, because a face is written before
// the sequentially consistent update of the neighbour's news, and the neighbour reads it only after
// it has taken that news.
#pragma once

#include <optional>
#include <vector>

#include "apps/srg/block_state.hpp"
#include "apps/srg/kernels.hpp"
#include "apps/srg/reference.hpp"
#include "apps/staging.hpp"
#include "placement/data.hpp"
#include "placement/work/scheduler.hpp"

namespace numagauge::srg {

// The arrays of Growth::data.
inline constexpr std::size_t kVoxels = 0;
inline constexpr std::size_t kState = 1;

struct Method {
  BlockShape shape;
  Kernel kernel = Kernel::simd;
  std::optional<ChannelMode> staging;  // nothing to work in place
};

class Growth {
 public:
  // The scan and the blocks must outlive the result.
  static DataSpec data(const Scan& scan, const Blocks& blocks, const BlockShape& shape);
  // The data, the blocks and the test must outlive the growth.
  Growth(const Team& team, const Data& data, const Blocks& blocks, const VoxelTest& test,
         const Method& method, const Triple& seed);

  // Forgets the last pass, and returns the first work item.
  Item begin_pass();
  // Grows the region within one block, and adds the blocks that must run next to `worker.found`.
  void run(Worker& worker, std::size_t unit);

  // After a pass: the number of the block's voxels that are in the region. Throws Invalid unless
  // they are the reference's.
  std::uint64_t check(std::size_t unit, const Mask& reference) const;
  // After a pass: a row of the whole volume, with 1 for a voxel in the region and 0 for the others.
  void read_row(std::size_t y, std::size_t z, std::size_t width, std::uint8_t* row) const;

 private:
  class Seeds;
  struct alignas(kLineGap) VoxelQueue {
    std::vector<std::uint32_t> voxels;
  };

  BlockState state(std::size_t unit) const;
  std::uint64_t region_row(const BlockState& block, std::size_t y, std::size_t z) const;
  void open(const Worker& worker, std::size_t unit, const BlockState& own);
  void test_voxels(const std::byte* voxels, std::size_t planes, std::byte* mask) const;
  void test_staged(const Worker& worker, std::size_t unit, std::size_t planes, std::byte* mask);
  void take_offers(std::size_t unit, const BlockState& own, Side side, Seeds& seeds) const;
  std::uint32_t publish_faces(const BlockState& own, std::uint64_t planes) const;
  void tell_neighbour(Worker& worker, std::size_t unit, Side side) const;

  const Data& data_;
  const Blocks& blocks_;
  const VoxelTest& test_;
  Method method_;
  Triple seed_;
  std::uint32_t pass_ = 0;
  std::vector<VoxelQueue> queues_;  // the scalar kernel's, by thread
  // A block may be larger than the scratchpad, so it is staged in slabs, two at a time.
  std::size_t slab_planes_ = 0;  // without the halo
  Bytes slab_bytes_ = 0;
  std::optional<Staging> staging_;
};

}  // namespace numagauge::srg
