#include "apps/srg/growth.hpp"

#include <algorithm>

#include "apps/srg/bits.hpp"

namespace numagauge::srg {

// Takes seeds into a block's region, and notes them in the form that the kernel wants.
class Growth::Seeds {
 public:
  Seeds(const BlockState& block, const Method& method, std::vector<std::uint32_t>& queue)
      : block_(block), method_(method), queue_(queue) {}

  // Of these voxels of a row, it takes the eligible ones that are new.
  void offer(std::uint64_t voxels, std::size_t y, std::size_t z) {
    const std::uint64_t reached = block_.row(block_.region(), y, z);
    const std::uint64_t fresh = voxels & block_.row(block_.eligible(), y, z) & ~reached;
    if (fresh == 0) return;
    block_.set_row(block_.region(), y, z, reached | fresh);
    planes_ |= bit(z);
    if (method_.kernel != Kernel::scalar) return;
    const std::size_t width = method_.shape.width;
    for_each_bit(fresh, [&](std::size_t x) { queue_.push_back((z * width + y) * width + x); });
  }

  // Returns a bit for each plane that has gained.
  std::uint64_t grow() {
    if (planes_ == 0) return 0;
    if (method_.kernel == Kernel::scalar)
      return grow_scalar(method_.shape, block_.eligible(), block_.region(), queue_);
    return grow_simd(method_.shape, block_.eligible(), block_.region(), planes_);
  }

 private:
  const BlockState& block_;
  const Method& method_;
  std::vector<std::uint32_t>& queue_;
  std::uint64_t planes_ = 0;
};

DataSpec Growth::data(const Scan& scan, const Blocks& blocks, const BlockShape& shape) {
  const auto fill = [&scan, &blocks, shape](std::size_t unit, std::byte* to) {
    blocks.fill(scan, shape, unit, to);
  };
  return {blocks.partition(),
          {{.name = "volume", .unit_bytes = shape.bytes(), .read_only = true, .fill = fill},
           {.name = "region", .unit_bytes = BlockState::bytes(shape)}}};
}

Growth::Growth(const Team& team, const Data& data, const Blocks& blocks, const VoxelTest& test,
               const Method& method, const Triple& seed)
    : data_(data),
      blocks_(blocks),
      test_(test),
      method_(method),
      seed_(seed),
      queues_(team.size()) {
  if (!method.staging) return;
  // A slab has at least one plane of its own, and at most half of the block's, so that one slab is
  // tested while the next arrives.
  const BlockShape& shape = method.shape;
  const std::size_t halo_planes = 2 * shape.halo;
  const std::size_t fitting_planes = team.mapping().layout().scratchpad / 2 / shape.plane_bytes();
  const std::size_t stored_planes = std::clamp<std::size_t>(fitting_planes, 1 + halo_planes,
                                                            divide_up(shape.edge, 2) + halo_planes);
  slab_planes_ = stored_planes - halo_planes;
  slab_bytes_ = round_up(stored_planes * shape.plane_bytes(), kBlockAlignment);
  staging_.emplace(team, *method.staging, 2 * slab_bytes_);
}

// Only read-only arrays are replicated, so every cluster sees the same state.
BlockState Growth::state(std::size_t unit) const {
  return {data_.unit(kState, unit, 0), method_.shape};
}

// State from an earlier pass counts as clear, and is wiped when its block is next opened. So a pass
// touches only the blocks that the region reaches, and each first from the core that runs it.
Item Growth::begin_pass() {
  ++pass_;
  const Item unit = blocks_.unit_at(seed_);
  state(unit).news() = kHoldsSeed | kScheduled;
  return unit;
}

void Growth::test_voxels(const std::byte* voxels, std::size_t planes, std::byte* mask) const {
  if (method_.kernel == Kernel::scalar) {
    test_scalar(test_, method_.shape, voxels, planes, mask);
  } else {
    test_simd(test_, method_.shape, voxels, planes, mask);
  }
}

void Growth::test_staged(const Worker& worker, std::size_t unit, std::size_t planes,
                         std::byte* mask) {
  const BlockShape& shape = method_.shape;
  const std::byte* voxels = data_.unit(kVoxels, unit, worker.cluster);
  const int bank = data_.bank_of(kVoxels, unit, worker.cluster);
  const int channel = staging_->channels.for_bank(bank, worker.thread);
  std::byte* scratchpad = staging_->scratchpads[worker.thread].data();
  const std::array buffers{scratchpad, scratchpad + slab_bytes_};
  std::array<Transfer, 2> transfers;

  const auto planes_of = [&](std::size_t slab) {
    return Units{slab * slab_planes_, std::min((slab + 1) * slab_planes_, planes)};
  };
  const auto start_load = [&](std::size_t slab) {
    const Units own = planes_of(slab);
    Transfer& transfer = transfers[slab % 2];
    transfer.blocks[0] = {.from = voxels + own.begin * shape.plane_bytes(),
                          .to = buffers[slab % 2],
                          .row_bytes = (own.size() + 2 * shape.halo) * shape.plane_bytes()};
    staging_->channels.start(channel, transfer);
  };
  const std::size_t slabs = divide_up(planes, slab_planes_);
  start_load(0);
  for (std::size_t slab = 0; slab < slabs; ++slab) {
    if (slab + 1 < slabs) start_load(slab + 1);
    transfers[slab % 2].wait();
    const Units own = planes_of(slab);
    test_voxels(buffers[slab % 2], own.size(), mask + own.begin * shape.mask_plane_bytes());
  }
}

// Finds the block's eligible voxels. Planes beyond the volume are never tested, and stay clear.
void Growth::open(const Worker& worker, std::size_t unit, const BlockState& own) {
  own.open_for(pass_);
  const Triple extent = blocks_.extent(unit);
  if (staging_) {
    test_staged(worker, unit, extent[kZ], own.eligible());
  } else {
    test_voxels(data_.unit(kVoxels, unit, worker.cluster), extent[kZ], own.eligible());
  }

  // The kernels have also tested the padding, which must not join the region.
  const std::size_t width = method_.shape.width;
  const bool has_padding = extent[kX] < width || extent[kY] < width;
  if (!has_padding) return;
  for (std::size_t z = 0; z < extent[kZ]; ++z) {
    for (std::size_t y = 0; y < width; ++y) {
      const std::uint64_t inside = y < extent[kY] ? low_bits(extent[kX]) : 0;
      own.set_row(own.eligible(), y, z, own.row(own.eligible(), y, z) & inside);
    }
  }
}

// Takes as seeds the voxels that touch what the neighbour on this side has newly reached.
void Growth::take_offers(std::size_t unit, const BlockState& own, Side side, Seeds& seeds) const {
  const SideFacts& facts = kSideFacts[side];
  const BlockState neighbour = state(blocks_.neighbour(unit, side).value());
  const std::size_t edge = method_.shape.edge;
  const std::size_t layer = facts.is_high ? edge - 1 : 0;
  for (std::size_t line = 0; line < edge; ++line) {
    const std::uint64_t known = own.face(side, line).load(std::memory_order_relaxed);
    const std::uint64_t offered =
        neighbour.face(facts.opposite, line).load(std::memory_order_relaxed);
    const std::uint64_t fresh = offered & ~known;
    if (fresh == 0) continue;
    own.face(side, line).store(known | fresh, std::memory_order_relaxed);
    if (facts.axis == kX) {
      for_each_bit(fresh, [&](std::size_t y) { seeds.offer(bit(layer), y, line); });
    } else if (facts.axis == kY) {
      seeds.offer(fresh, layer, line);
    } else {
      seeds.offer(fresh, line, layer);
    }
  }
}

// Brings the faces up to date with these planes. Returns a bit for each side whose face has gained.
std::uint32_t Growth::publish_faces(const BlockState& own, std::uint64_t planes) const {
  const std::size_t last = method_.shape.edge - 1;
  std::uint32_t gained_sides = 0;
  const auto publish = [&](Side side, std::size_t line, std::uint64_t voxels) {
    const std::uint64_t known = own.face(side, line).load(std::memory_order_relaxed);
    if ((voxels & ~known) == 0) return;
    own.face(side, line).store(known | voxels, std::memory_order_relaxed);
    gained_sides |= bit(side);
  };
  const auto publish_plane = [&](Side side, std::size_t z) {
    if ((planes & bit(z)) == 0) return;
    for (std::size_t y = 0; y <= last; ++y) publish(side, y, own.row(own.region(), y, z));
  };

  EndColumns columns;
  read_end_columns(method_.shape, own.region(), planes, columns);
  for_each_bit(planes, [&](std::size_t z) {
    publish(kLowX, z, columns.low[z]);
    publish(kHighX, z, columns.high[z]);
    publish(kLowY, z, own.row(own.region(), 0, z));
    publish(kHighY, z, own.row(own.region(), last, z));
  });
  publish_plane(kLowZ, 0);
  publish_plane(kHighZ, last);
  return gained_sides;
}

void Growth::tell_neighbour(Worker& worker, std::size_t unit, Side side) const {
  const std::optional<std::uint32_t> neighbour = blocks_.neighbour(unit, side);
  if (!neighbour) return;
  const std::uint32_t news = bit(kSideFacts[side].opposite) | kScheduled;
  const std::uint32_t earlier_news = state(*neighbour).news().fetch_or(news);
  const bool was_scheduled = (earlier_news & kScheduled) != 0;
  if (!was_scheduled) worker.found.push_back(*neighbour);
}

void Growth::run(Worker& worker, std::size_t unit) {
  const BlockState own = state(unit);
  const std::uint32_t news = own.news().exchange(kScheduled);
  if (own.is_open_in(pass_)) {
    worker.arrays = 1U << kState;  // its voxels are not read again
  } else {
    open(worker, unit, own);
  }

  Seeds seeds(own, method_, queues_[worker.thread].voxels);
  if ((news & kHoldsSeed) != 0) {
    const std::size_t edge = method_.shape.edge;
    seeds.offer(bit(seed_[kX] % edge), seed_[kY] % edge, seed_[kZ] % edge);
  }
  for_each_bit(news & kAnySide,
               [&](std::size_t side) { take_offers(unit, own, static_cast<Side>(side), seeds); });

  const std::uint64_t gained_planes = seeds.grow();
  if (gained_planes != 0) {
    const std::uint32_t gained_sides = publish_faces(own, gained_planes);
    for_each_bit(gained_sides,
                 [&](std::size_t side) { tell_neighbour(worker, unit, static_cast<Side>(side)); });
  }

  // A neighbour that brought news meanwhile found the block scheduled, and left it to this thread
  // to queue it again.
  std::uint32_t no_news = kScheduled;
  const bool is_finished = own.news().compare_exchange_strong(no_news, 0);
  if (!is_finished) worker.found.push_back(static_cast<Item>(unit));
}

std::uint64_t Growth::region_row(const BlockState& block, std::size_t y, std::size_t z) const {
  return block.is_open_in(pass_) ? block.row(block.region(), y, z) : 0;
}

std::uint64_t Growth::check(std::size_t unit, const Mask& reference) const {
  const BlockState block = state(unit);
  const auto [left, top, front] = blocks_.origin(unit);
  const Triple extent = blocks_.extent(unit);
  std::uint64_t voxels = 0;
  for (std::size_t z = 0; z < extent[kZ]; ++z) {
    for (std::size_t y = 0; y < extent[kY]; ++y) {
      const std::uint64_t found = region_row(block, y, z);
      const std::uint64_t expected =
          reference.bits_from(left, top + y, front + z) & low_bits(extent[kX]);
      if (found != expected) {
        throw WrongOutput("voxel {},{},{} differs from the serial flood fill",
                          left + lowest_bit(found ^ expected), top + y, front + z);
      }
      voxels += std::popcount(found);
    }
  }
  return voxels;
}

void Growth::read_row(std::size_t y, std::size_t z, std::size_t width, std::uint8_t* row) const {
  const std::size_t edge = method_.shape.edge;
  for (std::size_t first = 0; first < width; first += edge) {
    const BlockState block = state(blocks_.unit_at({first, y, z}));
    const std::uint64_t voxels = region_row(block, y % edge, z % edge);
    for (std::size_t x = first; x < std::min(first + edge, width); ++x)
      row[x] = (voxels >> (x - first)) & 1;
  }
}

}  // namespace numagauge::srg
