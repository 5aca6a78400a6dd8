#include "apps/srg/blocks.hpp"

namespace numagauge::srg {

Blocks::Blocks(const Triple& size, std::size_t edge, const Seating& seats)
    : size_(size), edge_(edge) {
  for (const std::size_t axis : kAxes) counts_[axis] = divide_up(size[axis], edge);
  const std::vector<Part> parts = empty_parts(seats);
  bisect({.low = {}, .high = counts_}, parts, {0, parts.size()}, 0);
  std::vector<std::size_t> sizes;
  for (const Box& box : boxes_) sizes.push_back(box.length(kX) * box.length(kY) * box.length(kZ));
  partition_ = Partition::with_sizes(sizes, seats);
}

// The first two cuts are across y and x, so that quadrants lie as the 16-SRP's clusters do. Later
// cuts, and those that would leave one half empty, go across the longest axis.
std::size_t Blocks::axis_to_cut(const Box& box, int depth) {
  std::size_t axis = depth == 0 ? kY : kX;
  const bool makes_quadrants = depth < 2 && box.length(axis) >= 2;
  if (makes_quadrants) return axis;
  for (const std::size_t other : {kY, kZ, kX}) {
    if (box.length(other) > box.length(axis)) axis = other;
  }
  return axis;
}

// Shares the box out among some parts, in proportion to their threads.
void Blocks::bisect(const Box& box, const std::vector<Part>& parts, Units among, int depth) {
  if (among.size() == 1) {
    boxes_.push_back(box);
    return;
  }
  const auto threads_of = [&](Units some) {
    return parts[some.end - 1].threads.end - parts[some.begin].threads.begin;
  };
  const Units first_parts = among.piece(0, 2);
  const Units second_parts = among.piece(1, 2);
  const std::size_t axis = axis_to_cut(box, depth);
  const std::size_t threads = threads_of(among);
  // It is rounded to the nearest block.
  const std::size_t first_length =
      (2 * box.length(axis) * threads_of(first_parts) + threads) / (2 * threads);

  Box first = box;
  first.high[axis] = box.low[axis] + first_length;
  Box second = box;
  second.low[axis] = first.high[axis];
  bisect(first, parts, first_parts, depth + 1);
  bisect(second, parts, second_parts, depth + 1);
}

void Blocks::prepare() {
  if (!units_.empty()) return;
  units_.resize(partition_.units());
  for (const Box& box : boxes_) {
    for (auto z = static_cast<std::uint32_t>(box.low[kZ]); z < box.high[kZ]; ++z) {
      for (auto y = static_cast<std::uint32_t>(box.low[kY]); y < box.high[kY]; ++y) {
        for (auto x = static_cast<std::uint32_t>(box.low[kX]); x < box.high[kX]; ++x) {
          units_[index({x, y, z})] = positions_.size();
          positions_.push_back({x, y, z});
        }
      }
    }
  }
}

Triple Blocks::origin(std::size_t unit) const {
  const auto [x, y, z] = positions_[unit];
  return {x * edge_, y * edge_, z * edge_};
}

Triple Blocks::extent(std::size_t unit) const {
  const Triple start = origin(unit);
  Triple lengths{};
  for (const std::size_t axis : kAxes) lengths[axis] = std::min(edge_, size_[axis] - start[axis]);
  return lengths;
}

std::optional<std::uint32_t> Blocks::neighbour(std::size_t unit, Side side) const {
  const auto [x, y, z] = positions_[unit];
  Triple block{x, y, z};
  const std::size_t axis = kSideFacts[side].axis;
  if (kSideFacts[side].is_high) {
    if (block[axis] + 1 == counts_[axis]) return std::nullopt;
    ++block[axis];
  } else {
    if (block[axis] == 0) return std::nullopt;
    --block[axis];
  }
  return units_[index(block)];
}

void Blocks::fill(const Scan& scan, const BlockShape& shape, std::size_t unit,
                  std::byte* to) const {
  const Triple start = origin(unit);
  const Triple lengths = extent(unit);
  const std::size_t halo = shape.halo;
  // The scan's index for one that counts from the block's halo. Edges are replicated.
  const auto in_scan = [&](std::size_t axis, std::size_t in_block) {
    return std::clamp(start[axis] + in_block, halo, size_[axis] - 1 + halo) - halo;
  };
  for (std::size_t z = 0; z < lengths[kZ] + 2 * halo; ++z) {
    for (std::size_t y = 0; y < lengths[kY] + 2 * halo; ++y) {
      std::byte* row = to + z * shape.plane_bytes() + y * shape.row_bytes();
      const auto copy = [&](std::size_t x, std::size_t count) {
        const Triple from{in_scan(kX, x), in_scan(kY, y), in_scan(kZ, z)};
        scan.copy_run(from, count, row + x * shape.voxel_bytes);
      };
      copy(halo, lengths[kX]);
      if (halo > 0) {
        copy(0, 1);
        copy(lengths[kX] + 1, 1);
      }
    }
  }
}

}  // namespace numagauge::srg
