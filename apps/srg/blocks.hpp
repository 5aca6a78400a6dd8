// The volume as cubic superblocks, numbered so that each cluster's part is a run of them: a
// quadrant for four clusters, and otherwise a box from repeated bisection.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <vector>

#include "apps/srg/scan.hpp"
#include "placement/work/partition.hpp"

namespace numagauge::srg {

// A row of a block's bit masks is one integer, of 8 to 64 bits.
inline constexpr std::size_t kNarrowestRow = 8;
inline constexpr std::size_t kLargestEdge = 64;
// Blocks and the parts of their state start on cache lines.
inline constexpr Bytes kBlockAlignment = 64;

// How one block is stored. Its voxels are padded to match the width of its masks. The mean needs a
// halo, which the block carries so that it reads no neighbour.
struct BlockShape {
  BlockShape(std::size_t block_edge, Criterion criterion, Bytes bytes_per_voxel)
      : edge(block_edge),
        width(std::max(kNarrowestRow, std::bit_ceil(edge))),
        halo(criterion == Criterion::mean ? 1 : 0),
        voxel_bytes(bytes_per_voxel) {}

  std::size_t row_voxels() const { return width + 2 * halo; }
  Bytes row_bytes() const { return row_voxels() * voxel_bytes; }
  Bytes plane_bytes() const { return row_voxels() * row_bytes(); }
  Bytes bytes() const { return round_up(plane_bytes() * (edge + 2 * halo), kBlockAlignment); }
  Bytes mask_plane_bytes() const { return width * width / 8; }

  std::size_t edge;   // in voxels
  std::size_t width;  // the bits in a row of a mask, and its rows in a plane
  std::size_t halo;
  Bytes voxel_bytes;
};

// Calls `action` with a zero of the integer type that is a row of the block's masks.
template <typename Action>
auto with_row_type(const BlockShape& shape, const Action& action) {
  if (shape.width == 32) return action(std::uint32_t{});
  if (shape.width == 64) return action(std::uint64_t{});
  if (shape.width == 16) return action(std::uint16_t{});
  return action(std::uint8_t{});
}

// The six sides of a block. They also number bits and arrays.
enum Side : unsigned { kLowX, kHighX, kLowY, kHighY, kLowZ, kHighZ };
inline constexpr unsigned kSides = 6;

struct SideFacts {
  std::size_t axis;
  bool is_high;
  Side opposite;
};
inline constexpr std::array<SideFacts, kSides> kSideFacts{{{kX, false, kHighX},
                                                           {kX, true, kLowX},
                                                           {kY, false, kHighY},
                                                           {kY, true, kLowY},
                                                           {kZ, false, kHighZ},
                                                           {kZ, true, kLowZ}}};

// A block's number is its unit in the partition.
class Blocks {
 public:
  Blocks(const Triple& size, std::size_t edge, const Seating& seats);
  const Partition& partition() const { return partition_; }

  // Numbers the blocks, which takes memory in proportion. All that follows needs it.
  void prepare();
  std::uint32_t unit_at(const Triple& voxel) const {
    return units_[index({voxel[kX] / edge_, voxel[kY] / edge_, voxel[kZ] / edge_})];
  }
  Triple origin(std::size_t unit) const;
  Triple extent(std::size_t unit) const;  // less than the edge where the volume ends
  std::optional<std::uint32_t> neighbour(std::size_t unit, Side side) const;
  // Copies a block out of the scan, with its halo.
  void fill(const Scan& scan, const BlockShape& shape, std::size_t unit, std::byte* to) const;

 private:
  // These count blocks, not voxels.
  using Position = std::array<std::uint32_t, 3>;
  struct Box {
    Triple low;
    Triple high;

    std::size_t length(std::size_t axis) const { return high[axis] - low[axis]; }
  };

  std::size_t index(const Triple& block) const {
    return (block[kZ] * counts_[kY] + block[kY]) * counts_[kX] + block[kX];
  }
  static std::size_t axis_to_cut(const Box& box, int depth);
  void bisect(const Box& box, const std::vector<Part>& parts, Units among, int depth);

  Triple size_;
  std::size_t edge_;
  Triple counts_{};
  std::vector<Box> boxes_;  // by part
  Partition partition_;
  std::vector<Position> positions_;   // by unit
  std::vector<std::uint32_t> units_;  // by index
};

}  // namespace numagauge::srg
