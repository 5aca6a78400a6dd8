// A region growing from block to block.
//
// The thesis's pseudo-code passes over a block once it has been visited, which loses a region that
// leaves a block and comes back. Here a block runs again whenever new seeds reach it. Each block
// publishes the voxels that it has reached on its six faces, and tells the neighbour beyond a face
// that has gained. One atomic word a block holds that news and whether the block is queued or
// running, so that it never runs on two cores at once.
#pragma once

#include <optional>
#include <vector>

#include "apps/fetch.hpp"
#include "apps/srg/kernels.hpp"
#include "apps/srg/reference.hpp"

namespace numagauge::srg {

inline constexpr std::size_t kVoxels = 0;
inline constexpr std::size_t kState = 1;

struct Method {
  BlockShape shape;
  Kernel kernel = Kernel::simd;
  std::optional<ChannelMode> staging;
};

class Growth {
 public:
  static DataSpec data(const Scan& scan, const Blocks& blocks, const BlockShape& shape);
  Growth(const Team& team, const Data& data, const Blocks& blocks, const VoxelTest& test,
         const Method& method, const Triple& seed);

  // Forgets the last pass, and returns the first work item.
  Item begin_pass();
  void run(Worker& worker, std::size_t unit);

  // After a pass: the block's number of voxels in the region. Throws Invalid unless they are the
  // reference's.
  std::uint64_t check(std::size_t unit, const Mask& reference) const;
  void read_row(std::size_t y, std::size_t z, std::size_t width, std::uint8_t* row) const;

 private:
  class State;
  class Seeds;
  struct alignas(kLineGap) VoxelQueue {
    std::vector<std::uint32_t> voxels;
  };

  State state(std::size_t unit) const;
  void open(const Worker& worker, std::size_t unit, const State& own);
  void test_voxels(const Worker& worker, std::size_t unit, std::size_t planes, std::byte* bits);
  void listen(std::size_t unit, const State& own, unsigned side, Seeds& seeds) const;
  void tell(Worker& worker, std::size_t unit, const State& own, std::uint64_t planes) const;

  const Data& data_;
  const Blocks& blocks_;
  const VoxelTest& test_;
  Method method_;
  Triple seed_;
  std::uint32_t pass_ = 0;
  std::vector<VoxelQueue> queues_;
  std::size_t slab_planes_ = 0;
  Bytes slab_bytes_ = 0;
  std::optional<Staging> staging_;
};

}  // namespace numagauge::srg
