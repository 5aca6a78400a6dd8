// The volume as cubic superblocks, numbered so that each cluster's part is a run of them: a
// quadrant for four clusters, and otherwise a box from repeated bisection.
#pragma once

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "apps/srg/scan.hpp"
#include "placement/work/partition.hpp"

namespace numagauge::srg {

// How one block is stored. A row of its bit masks is one integer of `width` bits, and its voxels
// are padded to match. The mean needs a halo, which the block carries so as to read no neighbour.
struct BlockShape {
  BlockShape(std::size_t block_edge, Criterion criterion, Bytes bytes_per_voxel)
      : edge(block_edge),
        width(std::max<std::size_t>(8, std::bit_ceil(edge))),
        halo(criterion == Criterion::mean ? 1 : 0),
        voxel_bytes(bytes_per_voxel) {}

  std::size_t row_voxels() const { return width + 2 * halo; }
  Bytes plane_bytes() const { return row_voxels() * row_voxels() * voxel_bytes; }
  Bytes bytes() const { return round_up(plane_bytes() * (edge + 2 * halo), 64); }
  Bytes mask_plane_bytes() const { return width * width / 8; }

  std::size_t edge;
  std::size_t width;
  std::size_t halo;
  Bytes voxel_bytes;
};

inline constexpr std::size_t kLargestEdge = 64;
// A side is 2 * axis, plus 1 for the far one.
inline constexpr unsigned kSides = 6;

class Blocks {
 public:
  Blocks(const Triple& size, std::size_t edge, const Seating& seats);
  // Numbers the blocks, which takes memory in proportion; all that follows needs it.
  void prepare();

  const Partition& partition() const { return partition_; }
  std::uint32_t unit_at(const Triple& voxel) const {
    return units_[index({voxel[0] / edge_, voxel[1] / edge_, voxel[2] / edge_})];
  }
  Triple origin(std::size_t unit) const;
  Triple extent(std::size_t unit) const;  // less than the edge where the volume ends
  std::optional<std::uint32_t> neighbour(std::size_t unit, unsigned side) const;
  // Copies a block out of the scan.
  void fill(const Scan& scan, const BlockShape& shape, std::size_t unit, std::byte* to) const;

 private:
  using Place = std::array<std::uint32_t, 3>;
  struct Box {
    Triple low;
    Triple high;
  };

  std::size_t index(const Triple& block) const {
    return (block[2] * count_[1] + block[1]) * count_[0] + block[0];
  }
  void bisect(const Box& box, const std::vector<Part>& parts, Units among, int depth);

  Triple size_;
  std::size_t edge_;
  Triple count_{};
  std::vector<Box> boxes_;
  Partition partition_;
  std::vector<Place> places_;
  std::vector<std::uint32_t> units_;
};

}  // namespace numagauge::srg
