#include "apps/srg/growth.hpp"

#include <atomic>

namespace numagauge::srg {
namespace {

// A block's news: a bit for each side that has gained, and these.
constexpr std::uint32_t kHoldsSeed = 1U << kSides;
constexpr std::uint32_t kScheduled = 2U << kSides;

std::uint64_t low_bits(std::size_t count) { return ~std::uint64_t{0} >> (64 - count); }

template <typename Action>
void for_each_bit(std::uint64_t bits, const Action& action) {
  for (; bits != 0; bits &= bits - 1) action(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace

// A block's unit of the state array: a line with the news and the pass that last opened it; the
// faces; the eligible voxels; and the region, between two clear planes.
class Growth::State {
 public:
  State(std::byte* start, const BlockShape& shape) : start_(start), shape_(shape) {}
  static Bytes bytes(const BlockShape& shape) {
    return round_up(eligible_offset(shape) + (2 * shape.edge + 2) * shape.mask_plane_bytes(), 64);
  }

  std::atomic_ref<std::uint32_t> news() const {
    return std::atomic_ref(*reinterpret_cast<std::uint32_t*>(start_));
  }
  std::uint32_t& opened_in() const { return reinterpret_cast<std::uint32_t*>(start_)[1]; }
  // A face is a word for each z, or for each y on the z sides. It also remembers what the
  // neighbour has offered, which that neighbour need not hear of again.
  std::atomic_ref<std::uint64_t> face(unsigned side, std::size_t line) const {
    return std::atomic_ref(
        reinterpret_cast<std::uint64_t*>(start_ + 64)[side * shape_.edge + line]);
  }
  std::byte* eligible() const { return start_ + eligible_offset(shape_); }
  std::byte* region() const { return eligible() + (shape_.edge + 1) * shape_.mask_plane_bytes(); }

  void clear() const {
    std::memset(start_ + 64, 0, kSides * shape_.edge * 8);
    std::memset(region(), 0, shape_.edge * shape_.mask_plane_bytes());
  }
  std::uint64_t row(const std::byte* mask, std::size_t y, std::size_t z) const {
    std::uint64_t bits = 0;
    with_width([&](auto word) {
      bits = reinterpret_cast<const decltype(word)*>(mask)[z * shape_.width + y];
    });
    return bits;
  }
  void set_row(std::byte* mask, std::size_t y, std::size_t z, std::uint64_t bits) const {
    with_width([&](auto word) {
      reinterpret_cast<decltype(word)*>(mask)[z * shape_.width + y] =
          static_cast<decltype(word)>(bits);
    });
  }

 private:
  static Bytes eligible_offset(const BlockShape& shape) {
    return 64 + round_up(kSides * shape.edge * 8, 64);
  }
  void with_width(const auto& action) const {
    if (shape_.width == 32) return action(std::uint32_t{});
    if (shape_.width == 64) return action(std::uint64_t{});
    if (shape_.width == 16) return action(std::uint16_t{});
    return action(std::uint8_t{});
  }

  std::byte* start_;
  const BlockShape& shape_;
};

// Takes seeds into the region, and notes them in the form that the kernel wants.
class Growth::Seeds {
 public:
  Seeds(const State& own, const Method& method, std::vector<std::uint32_t>& queue)
      : own_(own), method_(method), queue_(queue) {}

  void offer(std::uint64_t bits, std::size_t y, std::size_t z) {
    const std::uint64_t had = own_.row(own_.region(), y, z);
    bits &= own_.row(own_.eligible(), y, z) & ~had;
    if (bits == 0) return;
    own_.set_row(own_.region(), y, z, had | bits);
    planes_ |= std::uint64_t{1} << z;
    const std::size_t width = method_.shape.width;
    if (method_.kernel == Kernel::scalar)
      for_each_bit(bits, [&](std::size_t x) { queue_.push_back((z * width + y) * width + x); });
  }

  std::uint64_t grow() {
    if (planes_ == 0) return 0;
    return method_.kernel == Kernel::scalar
               ? grow_scalar(method_.shape, own_.eligible(), own_.region(), queue_)
               : grow_simd(method_.shape, own_.eligible(), own_.region(), planes_);
  }

 private:
  const State& own_;
  const Method& method_;
  std::vector<std::uint32_t>& queue_;
  std::uint64_t planes_ = 0;
};

DataSpec Growth::data(const Scan& scan, const Blocks& blocks, const BlockShape& shape) {
  const auto fill = [&scan, &blocks, shape](std::size_t unit, std::byte* to) {
    blocks.fill(scan, shape, unit, to);
  };
  return {blocks.partition(),
          {{"volume", shape.bytes(), true, fill}, {"region", State::bytes(shape)}}};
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
  // A block may be larger than the scratchpad, so it comes in slabs, two at a time.
  const BlockShape& shape = method.shape;
  slab_planes_ =
      std::clamp<std::size_t>(team.mapping().layout().scratchpad / 2 / shape.plane_bytes(),
                              2 * shape.halo + 1, divide_up(shape.edge, 2) + 2 * shape.halo) -
      2 * shape.halo;
  slab_bytes_ = round_up((slab_planes_ + 2 * shape.halo) * shape.plane_bytes(), 64);
  staging_.emplace(team, *method.staging, 2 * slab_bytes_);
}

Growth::State Growth::state(std::size_t unit) const {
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

void Growth::test_voxels(const Worker& worker, std::size_t unit, std::size_t planes,
                         std::byte* bits) {
  const BlockShape& shape = method_.shape;
  const auto test = method_.kernel == Kernel::simd ? test_simd : test_scalar;
  const std::byte* voxels = data_.unit(kVoxels, unit, worker.cluster);
  if (!staging_) {
    test(test_, shape, voxels, planes, bits);
    return;
  }
  const int channel =
      staging_->channels.for_bank(data_.bank_of(kVoxels, unit, worker.cluster), worker.thread);
  std::array<Transfer, 2> transfers;
  const auto count = [&](std::size_t slab) {
    return std::min(slab_planes_, planes - slab * slab_planes_);
  };
  const auto buffer = [&](std::size_t slab) {
    return staging_->pads[worker.thread].data() + slab % 2 * slab_bytes_;
  };
  const auto fetch = [&](std::size_t slab) {
    transfers[slab % 2].blocks[0] = {voxels + slab * slab_planes_ * shape.plane_bytes(),
                                     buffer(slab),
                                     (count(slab) + 2 * shape.halo) * shape.plane_bytes()};
    staging_->channels.start(channel, transfers[slab % 2]);
  };
  fetch(0);
  for (std::size_t slab = 0; slab * slab_planes_ < planes; ++slab) {
    if ((slab + 1) * slab_planes_ < planes) fetch(slab + 1);
    transfers[slab % 2].wait();
    test(test_, shape, buffer(slab), count(slab),
         bits + slab * slab_planes_ * shape.mask_plane_bytes());
  }
}

// Planes beyond the volume are never tested, and stay clear.
void Growth::open(const Worker& worker, std::size_t unit, const State& own) {
  own.opened_in() = pass_;
  own.clear();
  const Triple extent = blocks_.extent(unit);
  test_voxels(worker, unit, extent[2], own.eligible());
  const std::size_t width = method_.shape.width;
  for (std::size_t z = 0; z < extent[2] && (extent[0] < width || extent[1] < width); ++z) {
    for (std::size_t y = 0; y < width; ++y)
      own.set_row(own.eligible(), y, z,
                  y < extent[1] ? own.row(own.eligible(), y, z) & low_bits(extent[0]) : 0);
  }
}

void Growth::listen(std::size_t unit, const State& own, unsigned side, Seeds& seeds) const {
  const State other = state(blocks_.neighbour(unit, side).value());
  const std::size_t edge = method_.shape.edge;
  const std::size_t depth = side % 2 == 0 ? 0 : edge - 1;
  for (std::size_t line = 0; line < edge; ++line) {
    const std::uint64_t known = own.face(side, line).load(std::memory_order_relaxed);
    const std::uint64_t fresh =
        other.face(side ^ 1U, line).load(std::memory_order_relaxed) & ~known;
    if (fresh == 0) continue;
    own.face(side, line).store(known | fresh, std::memory_order_relaxed);
    if (side / 2 == 0)
      for_each_bit(fresh, [&](std::size_t y) { seeds.offer(std::uint64_t{1} << depth, y, line); });
    if (side / 2 == 1) seeds.offer(fresh, depth, line);
    if (side / 2 == 2) seeds.offer(fresh, line, depth);
  }
}

void Growth::tell(Worker& worker, std::size_t unit, const State& own, std::uint64_t planes) const {
  const std::size_t last = method_.shape.edge - 1;
  unsigned gained = 0;
  const auto publish = [&](unsigned side, std::size_t line, std::uint64_t bits) {
    const std::uint64_t known = own.face(side, line).load(std::memory_order_relaxed);
    if ((bits & ~known) == 0) return;
    own.face(side, line).store(known | bits, std::memory_order_relaxed);
    gained |= 1U << side;
  };
  std::array<std::uint64_t, kLargestEdge> near;
  std::array<std::uint64_t, kLargestEdge> far;
  read_columns(method_.shape, own.region(), planes, near.data(), far.data());
  for_each_bit(planes, [&](std::size_t z) {
    publish(0, z, near[z]);
    publish(1, z, far[z]);
    publish(2, z, own.row(own.region(), 0, z));
    publish(3, z, own.row(own.region(), last, z));
    for (std::size_t y = 0; z == 0 && y <= last; ++y) publish(4, y, own.row(own.region(), y, z));
    for (std::size_t y = 0; z == last && y <= last; ++y) publish(5, y, own.row(own.region(), y, z));
  });
  for_each_bit(gained, [&](std::size_t side) {
    const auto other = blocks_.neighbour(unit, side);
    if (other && (state(*other).news().fetch_or(1U << (side ^ 1U) | kScheduled) & kScheduled) == 0)
      worker.found.push_back(*other);
  });
}

void Growth::run(Worker& worker, std::size_t unit) {
  const State own = state(unit);
  const std::uint32_t news = own.news().exchange(kScheduled);
  if (own.opened_in() != pass_) {
    open(worker, unit, own);
  } else {
    worker.arrays = 1U << kState;
  }
  Seeds seeds(own, method_, queues_[worker.thread].voxels);
  const std::size_t edge = method_.shape.edge;
  if ((news & kHoldsSeed) != 0)
    seeds.offer(std::uint64_t{1} << (seed_[0] % edge), seed_[1] % edge, seed_[2] % edge);
  for_each_bit(news & low_bits(kSides), [&](std::size_t side) { listen(unit, own, side, seeds); });
  if (const std::uint64_t planes = seeds.grow(); planes != 0) tell(worker, unit, own, planes);
  // News that came meanwhile found the block scheduled, so it falls to us to queue it again.
  std::uint32_t quiet = kScheduled;
  if (!own.news().compare_exchange_strong(quiet, 0))
    worker.found.push_back(static_cast<Item>(unit));
}

std::uint64_t Growth::check(std::size_t unit, const Mask& reference) const {
  const State own = state(unit);
  const Triple origin = blocks_.origin(unit);
  const Triple extent = blocks_.extent(unit);
  std::uint64_t count = 0;
  for (std::size_t z = 0; z < extent[2]; ++z) {
    for (std::size_t y = 0; y < extent[1]; ++y) {
      const std::uint64_t found = own.opened_in() == pass_ ? own.row(own.region(), y, z) : 0;
      const std::uint64_t wrong =
          found ^ (reference.run(origin[0], origin[1] + y, origin[2] + z) & low_bits(extent[0]));
      if (wrong != 0) {
        throw WrongOutput("voxel {},{},{} differs from the serial flood fill",
                          origin[0] + std::countr_zero(wrong), origin[1] + y, origin[2] + z);
      }
      count += std::popcount(found);
    }
  }
  return count;
}

void Growth::read_row(std::size_t y, std::size_t z, std::size_t width, std::uint8_t* row) const {
  const std::size_t edge = method_.shape.edge;
  for (std::size_t first = 0; first < width; first += edge) {
    const State own = state(blocks_.unit_at({first, y, z}));
    const std::uint64_t bits =
        own.opened_in() == pass_ ? own.row(own.region(), y % edge, z % edge) : 0;
    for (std::size_t x = first; x < std::min(first + edge, width); ++x)
      row[x] = (bits >> (x - first)) & 1;
  }
}

}  // namespace numagauge::srg
