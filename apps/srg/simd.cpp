// Bit-parallel region growing. A lane holds a row of a block, so a vector or two hold a plane.
// A plane takes seeds from its two neighbours and floods until it is stable. If it has gained, its
// neighbours are due again. Inside a solid region, one step fills a plane.
#include <array>
#include <cstring>

#include "apps/srg/bits.hpp"
#include "apps/srg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/srg/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::srg::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class D, class M>
HWY_INLINE std::uint64_t bits_of(D d, M mask) {
  std::uint64_t bits = 0;
  hn::StoreMaskBits(d, mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

template <class D>
HWY_INLINE bool is_clear(D d, hn::Vec<D> bits) {
  return hn::AllTrue(d, hn::Eq(bits, hn::Zero(d)));
}

// Integers of either sign come here as unsigned. Below the least value, the distance from it wraps
// round to a large one, so one comparison is enough.
template <class D, typename T>
HWY_INLINE auto is_within(D d, hn::Vec<D> values, T least, T greatest) {
  if constexpr (std::is_integral_v<T>) {
    const auto distances = hn::Sub(values, hn::Set(d, least));
    return hn::Not(hn::Gt(distances, hn::Set(d, static_cast<T>(greatest - least))));
  } else {
    return hn::And(hn::Ge(values, hn::Set(d, least)), hn::Le(values, hn::Set(d, greatest)));
  }
}

// `count` is a multiple of 64.
template <typename T>
HWY_NOINLINE void test_lanes(const T* HWY_RESTRICT values, std::size_t count, T least, T greatest,
                             std::byte* HWY_RESTRICT mask) {
  const hn::CappedTag<T, kWordBits> d;
  for (std::size_t first = 0; first < count; first += kWordBits) {
    std::uint64_t word = 0;
    for (std::size_t lane = 0; lane < kWordBits; lane += hn::Lanes(d)) {
      const auto within = is_within(d, hn::LoadU(d, values + first + lane), least, greatest);
      word |= bits_of(d, within) << lane;
    }
    std::memcpy(mask + first / 8, &word, sizeof(word));
  }
}

template <typename T>
void test_values(const VoxelTest& test, const T* values, std::size_t count, std::byte* mask) {
  using Lane = std::conditional_t<std::is_integral_v<T>, hwy::UnsignedFromSize<sizeof(T)>, T>;
  test_lanes(reinterpret_cast<const Lane*>(values), count, test.least<Lane>(),
             test.greatest<Lane>(), mask);
}

// The two functions that sum cubes are plain loops, which the compiler vectorises for each
// instruction set. They add in the order of Scan::measure.
template <typename Voxel>
void sum_along_z(const Voxel* HWY_RESTRICT voxels, std::size_t plane,
                 SumOf<Voxel>* HWY_RESTRICT sums) {
  using Sum = SumOf<Voxel>;
  for (std::size_t at = 0; at < plane; ++at)
    sums[at] = Sum(voxels[at]) + Sum(voxels[at + plane]) + Sum(voxels[at + 2 * plane]);
}

// Turns a plane of sums along z, with its halo, into the sums of whole cubes, without one.
template <typename Sum>
HWY_NOINLINE void sum_along_y_and_x(std::size_t width, Sum* HWY_RESTRICT sums) {
  const std::size_t row = width + 2;
  std::array<Sum, (kLargestEdge + 2) * kLargestEdge> squares;
  for (std::size_t at = 0; at < row * width; ++at)
    squares[at] = sums[at] + sums[at + row] + sums[at + 2 * row];
  for (std::size_t y = 0; y < width; ++y) {
    const Sum* line = &squares[y * row];
    for (std::size_t x = 0; x < width; ++x)
      sums[y * width + x] = line[x] + line[x + 1] + line[x + 2];
  }
}

template <typename Voxel>
void test_planes_of(const VoxelTest& test, const BlockShape& shape, const std::byte* bytes,
                    std::size_t planes, std::byte* mask) {
  const auto* voxels = reinterpret_cast<const Voxel*>(bytes);
  const std::size_t mask_plane = shape.width * shape.width;
  if (test.criterion == Criterion::range) {
    test_values(test, voxels, planes * mask_plane, mask);
    return;
  }
  const std::size_t stored_plane = shape.row_voxels() * shape.row_voxels();
  std::array<SumOf<Voxel>, (kLargestEdge + 2) * (kLargestEdge + 2)> sums;
  for (std::size_t z = 0; z < planes; ++z) {
    sum_along_z(voxels + z * stored_plane, stored_plane, sums.data());
    sum_along_y_and_x(shape.width, sums.data());
    test_values(test, sums.data(), mask_plane, mask + z * shape.mask_plane_bytes());
  }
}

// The lambda only chooses a function, because its own body is not compiled for the instruction set.
void test_planes(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* mask) {
  const auto test_of_type = with_voxel_type(
      test.volume.type, []<typename Voxel>(Voxel /*zero*/) { return &test_planes_of<Voxel>; });
  test_of_type(test, shape, voxels, planes, mask);
}

// Spreads the reached bits towards lower x, through eligible ones, twice as far with each step.
template <int Step, int Width, class V>
HWY_INLINE V flood_down(V reached, V eligible) {
  reached = hn::Or(reached, hn::And(eligible, hn::ShiftRight<Step>(reached)));
  if constexpr (2 * Step < Width) {
    const V eligible_twice_as_far = hn::And(eligible, hn::ShiftRight<Step>(eligible));
    return flood_down<2 * Step, Width>(reached, eligible_twice_as_far);
  } else {
    return reached;
  }
}

// Spreads the seeds to both ends of their runs along x. Upwards, the carry of an addition does it.
template <int Width, class V>
HWY_INLINE V flood_rows(V seeds, V eligible) {
  const V upwards = hn::AndNot(hn::Add(eligible, seeds), eligible);
  return hn::Or(upwards, flood_down<1, Width>(seeds, eligible));
}

// Copies a plane into `rows`, with the eligible voxels that touch the region in the planes on
// either side of it. Returns whether there were any new ones.
template <typename Row>
HWY_INLINE bool take_seeds_from_neighbours(const Row* eligible, const Row* plane, Row* rows) {
  constexpr int kWidth = 8 * sizeof(Row);
  const hn::CappedTag<Row, kWidth> d;
  auto gain = hn::Zero(d);
  for (std::size_t y = 0; y < kWidth; y += hn::Lanes(d)) {
    const auto own = hn::LoadU(d, plane + y);
    const auto beside = hn::Or(hn::LoadU(d, plane + y - kWidth), hn::LoadU(d, plane + y + kWidth));
    const auto fresh = hn::AndNot(own, hn::And(beside, hn::LoadU(d, eligible + y)));
    gain = hn::Or(gain, fresh);
    hn::Store(hn::Or(own, fresh), d, rows + y);
  }
  return !is_clear(d, gain);
}

// Grows `rows` by one row along y and all the way along x, and stores the result in both `rows` and
// `plane`. Returns whether it has gained.
template <typename Row>
HWY_INLINE bool flood_step(const Row* HWY_RESTRICT eligible, Row* HWY_RESTRICT plane,
                           Row* HWY_RESTRICT rows) {
  constexpr int kWidth = 8 * sizeof(Row);
  const hn::CappedTag<Row, kWidth> d;
  auto gain = hn::Zero(d);
  // All loads come before the stores, since a load that straddles a fresh store has to wait for it.
  for (std::size_t y = 0; y < kWidth; y += hn::Lanes(d)) {
    const auto own = hn::Load(d, rows + y);
    const auto beside = hn::Or(hn::LoadU(d, rows + y - 1), hn::LoadU(d, rows + y + 1));
    const auto allowed = hn::LoadU(d, eligible + y);
    const auto grown = flood_rows<kWidth>(hn::And(hn::Or(own, beside), allowed), allowed);
    gain = hn::Or(gain, hn::Xor(grown, own));
    hn::StoreU(grown, d, plane + y);
  }
  for (std::size_t y = 0; y < kWidth; y += hn::Lanes(d))
    hn::Store(hn::LoadU(d, plane + y), d, rows + y);
  return !is_clear(d, gain);
}

// Returns whether the plane has gained, which seeds of its own count as.
template <typename Row>
HWY_INLINE bool flood_plane(const Row* eligible, Row* plane, bool has_own_seeds) {
  constexpr int kWidth = 8 * sizeof(Row);
  // The working copy has a clear row on either side. A whole line of margin keeps it aligned.
  constexpr std::size_t kMargin = kBlockAlignment / sizeof(Row);
  alignas(kBlockAlignment) std::array<Row, kMargin + kWidth + kMargin> padded;
  Row* rows = padded.data() + kMargin;
  const bool took_seeds = take_seeds_from_neighbours(eligible, plane, rows);
  if (!took_seeds && !has_own_seeds) return false;
  rows[-1] = 0;
  rows[kWidth] = 0;
  bool gained = true;
  while (gained) gained = flood_step(eligible, plane, rows);
  return true;
}

// It goes up and down like a lift, so that a gain travels through the whole block in one go.
template <typename Row>
std::uint64_t grow_rows(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded_planes) {
  constexpr std::size_t kWidth = 8 * sizeof(Row);
  const std::uint64_t all_planes = low_bits(shape.edge);
  std::uint64_t gained_planes = 0;
  std::uint64_t due = seeded_planes;
  std::size_t z = 0;
  bool upwards = true;
  while (due != 0) {
    const std::uint64_t below = bit(z) - 1;
    const std::uint64_t ahead = upwards ? due & ~below : due & below;
    if (ahead == 0) {
      upwards = !upwards;
      continue;
    }
    z = upwards ? lowest_bit(ahead) : highest_bit(ahead);
    due &= ~bit(z);
    const bool has_own_seeds = (seeded_planes & ~gained_planes & bit(z)) != 0;
    const bool gained = flood_plane(reinterpret_cast<const Row*>(eligible) + z * kWidth,
                                    reinterpret_cast<Row*>(region) + z * kWidth, has_own_seeds);
    if (gained) {
      gained_planes |= bit(z);
      due |= ((bit(z) << 1) | (bit(z) >> 1)) & all_planes;
    }
  }
  return gained_planes;
}

std::uint64_t grow_planes(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::uint64_t seeded_planes) {
  const auto grow =
      with_row_type(shape, []<typename Row>(Row /*zero*/) { return &grow_rows<Row>; });
  return grow(shape, eligible, region, seeded_planes);
}

template <typename Row>
void end_columns_of(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                    EndColumns& columns) {
  constexpr std::size_t kWidth = 8 * sizeof(Row);
  const hn::CappedTag<Row, kWidth> d;
  const auto low_end = hn::Set(d, Row{1});
  const auto high_end = hn::Set(d, static_cast<Row>(bit(shape.edge - 1)));
  for (; planes != 0; planes &= planes - 1) {
    const std::size_t z = lowest_bit(planes);
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    for (std::size_t y = 0; y < kWidth; y += hn::Lanes(d)) {
      const auto rows = hn::LoadU(d, reinterpret_cast<const Row*>(region) + z * kWidth + y);
      low |= bits_of(d, hn::TestBit(rows, low_end)) << y;
      high |= bits_of(d, hn::TestBit(rows, high_end)) << y;
    }
    columns.low[z] = low;
    columns.high[z] = high;
  }
}

void end_columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                 EndColumns& columns) {
  const auto read =
      with_row_type(shape, []<typename Row>(Row /*zero*/) { return &end_columns_of<Row>; });
  read(shape, region, planes, columns);
}

}  // namespace
}  // namespace numagauge::srg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::srg {

HWY_EXPORT(test_planes);
HWY_EXPORT(grow_planes);
HWY_EXPORT(end_columns);

void test_simd(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
               std::size_t planes, std::byte* mask) {
  HWY_DYNAMIC_DISPATCH(test_planes)(test, shape, voxels, planes, mask);
}

std::uint64_t grow_simd(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded_planes) {
  return HWY_DYNAMIC_DISPATCH(grow_planes)(shape, eligible, region, seeded_planes);
}

void read_end_columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                      EndColumns& columns) {
  HWY_DYNAMIC_DISPATCH(end_columns)(shape, region, planes, columns);
}

}  // namespace numagauge::srg
#endif
