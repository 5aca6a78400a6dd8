#include "apps/srg/blocks.hpp"

#include <cstring>

namespace numagauge::srg {

Blocks::Blocks(const Triple& size, std::size_t edge, const Seating& seats)
    : size_(size), edge_(edge) {
  for (std::size_t axis = 0; axis < 3; ++axis) count_[axis] = divide_up(size[axis], edge);
  const std::vector<Part> parts = empty_parts(seats);
  bisect({{}, count_}, parts, {0, parts.size()}, 0);
  std::vector<std::size_t> sizes;
  for (const Box& box : boxes_)
    sizes.push_back((box.high[0] - box.low[0]) * (box.high[1] - box.low[1]) *
                    (box.high[2] - box.low[2]));
  partition_ = Partition::with_sizes(sizes, seats);
}

// The first two cuts are across y and x, so that quadrants lie as the 16-SRP's clusters do.
void Blocks::bisect(const Box& box, const std::vector<Part>& parts, Units among, int depth) {
  if (among.size() == 1) {
    boxes_.push_back(box);
    return;
  }
  const auto length = [&](std::size_t axis) { return box.high[axis] - box.low[axis]; };
  std::size_t axis = depth == 0 ? 1 : 0;
  if (depth > 1 || length(axis) < 2) {
    for (const std::size_t other : {1, 2, 0}) axis = length(other) > length(axis) ? other : axis;
  }
  const auto threads = [&](Units some) {
    return parts[some.end - 1].threads.end - parts[some.begin].threads.begin;
  };
  Box first = box;
  Box second = box;
  first.high[axis] = second.low[axis] =
      box.low[axis] +
      (2 * length(axis) * threads(among.piece(0, 2)) + threads(among)) / (2 * threads(among));
  bisect(first, parts, among.piece(0, 2), depth + 1);
  bisect(second, parts, among.piece(1, 2), depth + 1);
}

void Blocks::prepare() {
  if (!units_.empty()) return;
  units_.resize(partition_.units());
  for (const Box& box : boxes_) {
    for (auto z = static_cast<std::uint32_t>(box.low[2]); z < box.high[2]; ++z) {
      for (auto y = static_cast<std::uint32_t>(box.low[1]); y < box.high[1]; ++y) {
        for (auto x = static_cast<std::uint32_t>(box.low[0]); x < box.high[0]; ++x) {
          units_[index({x, y, z})] = places_.size();
          places_.push_back({x, y, z});
        }
      }
    }
  }
}

Triple Blocks::origin(std::size_t unit) const {
  const Place& place = places_[unit];
  return {place[0] * edge_, place[1] * edge_, place[2] * edge_};
}

Triple Blocks::extent(std::size_t unit) const {
  Triple extent = origin(unit);
  for (std::size_t axis = 0; axis < 3; ++axis)
    extent[axis] = std::min(edge_, size_[axis] - extent[axis]);
  return extent;
}

std::optional<std::uint32_t> Blocks::neighbour(std::size_t unit, unsigned side) const {
  Triple block{places_[unit][0], places_[unit][1], places_[unit][2]};
  block[side / 2] += side % 2 == 0 ? SIZE_MAX : 1;
  return block[side / 2] < count_[side / 2] ? std::optional(units_[index(block)]) : std::nullopt;
}

void Blocks::fill(const Scan& scan, const BlockShape& shape, std::size_t unit,
                  std::byte* to) const {
  const Triple start = origin(unit);
  const Triple own = extent(unit);
  const std::size_t halo = shape.halo;
  const auto source = [&](std::size_t axis, std::size_t step) {
    return std::clamp(start[axis] + step, halo, size_[axis] - 1 + halo) - halo;
  };
  for (std::size_t z = 0; z < own[2] + 2 * halo; ++z) {
    for (std::size_t y = 0; y < own[1] + 2 * halo; ++y) {
      std::byte* row = to + z * shape.plane_bytes() + y * shape.row_voxels() * shape.voxel_bytes;
      const auto copy = [&](std::size_t x, std::size_t count) {
        scan.copy_run({source(0, x), source(1, y), source(2, z)}, count,
                      row + x * shape.voxel_bytes);
      };
      copy(halo, own[0]);
      if (halo == 0) continue;
      copy(0, 1);
      copy(own[0] + 1, 1);
    }
  }
}

}  // namespace numagauge::srg
