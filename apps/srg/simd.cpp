// Bit-parallel region growing. A lane holds a row of a block, so a vector or two hold a plane.
// A plane takes seeds from its two neighbours and floods until it is stable; if it has gained, they
// are due again. Inside a solid region one step fills a plane.
#include <algorithm>
#include <array>

#include "apps/srg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/srg/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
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

// `count` is a multiple of 64. Integers of either sign go as unsigned: below the least value, the
// distance from it wraps round to a large one.
template <typename T>
void test_values(const T* HWY_RESTRICT values, std::size_t count, T least, T greatest,
                 std::byte* HWY_RESTRICT bits) {
  const hn::CappedTag<T, 64> d;
  for (std::size_t first = 0; first < count; first += 64) {
    std::uint64_t word = 0;
    for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(d)) {
      const auto value = hn::LoadU(d, values + first + lane);
      if constexpr (std::is_integral_v<T>) {
        word |= bits_of(d, hn::Not(hn::Gt(hn::Sub(value, hn::Set(d, least)),
                                          hn::Set(d, static_cast<T>(greatest - least)))))
                << lane;
      } else {
        word |= bits_of(d, hn::And(hn::Ge(value, hn::Set(d, least)),
                                   hn::Le(value, hn::Set(d, greatest))))
                << lane;
      }
    }
    std::memcpy(bits + first / 8, &word, 8);
  }
}

template <typename T>
void test_as(const VoxelTest& test, const void* values, std::size_t count, std::byte* bits) {
  using Lane = std::conditional_t<std::is_integral_v<T>, hwy::UnsignedFromSize<sizeof(T)>, T>;
  test_values(static_cast<const Lane*>(values), count, test.bound<Lane>(0), test.bound<Lane>(1),
              bits);
}

template <typename T>
void test_planes_of(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                    std::size_t planes, std::byte* bits) {
  const std::size_t width = shape.width;
  if (shape.halo == 0) {
    test_as<T>(test, voxels, planes * width * width, bits);
    return;
  }
  // Plain loops, which the compiler vectorises for each instruction set.
  using Sum = SumOf<T>;
  const std::size_t row = shape.row_voxels();
  std::array<Sum, (kLargestEdge + 2) * (kLargestEdge + 2)> deep;
  std::array<Sum, (kLargestEdge + 2) * kLargestEdge> tall;
  for (std::size_t z = 0; z < planes; ++z) {
    const T* stored = reinterpret_cast<const T*>(voxels) + z * row * row;
    for (std::size_t at = 0; at < row * row; ++at)
      deep[at] = Sum(stored[at]) + Sum(stored[at + row * row]) + Sum(stored[at + 2 * row * row]);
    for (std::size_t at = 0; at < row * width; ++at)
      tall[at] = deep[at] + deep[at + row] + deep[at + 2 * row];
    for (std::size_t y = 0; y < width; ++y) {
      for (std::size_t x = 0; x < width; ++x)
        deep[y * width + x] = tall[y * row + x] + tall[y * row + x + 1] + tall[y * row + x + 2];
    }
    test_as<Sum>(test, deep.data(), width * width, bits + z * shape.mask_plane_bytes());
  }
}

void test_planes(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* bits) {
  // In the order of VoxelType. A lambda would not be compiled for the instruction set.
  constexpr std::array kByType{test_planes_of<std::uint8_t>,  test_planes_of<std::int8_t>,
                               test_planes_of<std::uint16_t>, test_planes_of<std::int16_t>,
                               test_planes_of<std::uint32_t>, test_planes_of<std::int32_t>,
                               test_planes_of<std::uint64_t>, test_planes_of<std::int64_t>,
                               test_planes_of<float>,         test_planes_of<double>};
  kByType[static_cast<std::size_t>(test.volume.type)](test, shape, voxels, planes, bits);
}

template <int Step, int Width, class V>
HWY_INLINE V flood_down(V reached, V open) {
  reached = hn::Or(reached, hn::And(open, hn::ShiftRight<Step>(reached)));
  if constexpr (2 * Step < Width)
    return flood_down<2 * Step, Width>(reached, hn::And(open, hn::ShiftRight<Step>(open)));
  return reached;
}

// Along x, to both ends of each run: upwards by the carry of an addition, downwards by doubling.
template <int Width, class V>
HWY_INLINE V flood_rows(V seeds, V open) {
  return hn::Or(hn::AndNot(hn::Add(open, seeds), open), flood_down<1, Width>(seeds, open));
}

// Returns whether the plane has gained.
template <typename Row>
HWY_INLINE bool flood_plane(const Row* HWY_RESTRICT open, Row* HWY_RESTRICT plane, bool seeded) {
  constexpr int kWidth = 8 * sizeof(Row);
  const hn::CappedTag<Row, kWidth> d;
  const std::size_t lanes = hn::Lanes(d);
  // A copy with a clear row on either side.
  constexpr std::size_t kMargin = 64 / sizeof(Row);
  alignas(64) std::array<Row, kWidth + 2 * kMargin> padded;
  Row* rows = padded.data() + kMargin;
  auto gain = hn::Zero(d);
  for (std::size_t y = 0; y < kWidth; y += lanes) {
    const auto own = hn::LoadU(d, plane + y);
    const auto beside = hn::Or(hn::LoadU(d, plane + y - kWidth), hn::LoadU(d, plane + y + kWidth));
    const auto fresh = hn::AndNot(own, hn::And(beside, hn::LoadU(d, open + y)));
    gain = hn::Or(gain, fresh);
    hn::Store(hn::Or(own, fresh), d, rows + y);
  }
  if (!seeded && hn::AllTrue(d, hn::Eq(gain, hn::Zero(d)))) return false;
  rows[-1] = rows[kWidth] = 0;
  do {
    gain = hn::Zero(d);
    // All loads come before the stores: a load that straddles a fresh store has to wait for it.
    for (std::size_t y = 0; y < kWidth; y += lanes) {
      const auto own = hn::Load(d, rows + y);
      const auto may = hn::LoadU(d, open + y);
      const auto seeds =
          hn::And(hn::Or(own, hn::Or(hn::LoadU(d, rows + y - 1), hn::LoadU(d, rows + y + 1))), may);
      const auto grown = flood_rows<kWidth>(seeds, may);
      gain = hn::Or(gain, hn::Xor(grown, own));
      hn::StoreU(grown, d, plane + y);
    }
    for (std::size_t y = 0; y < kWidth; y += lanes) hn::Store(hn::LoadU(d, plane + y), d, rows + y);
  } while (!hn::AllTrue(d, hn::Eq(gain, hn::Zero(d))));
  return true;
}

template <typename Row>
std::uint64_t grow_rows(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded) {
  constexpr std::size_t kWidth = 8 * sizeof(Row);
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - shape.edge);
  std::uint64_t gained = 0;
  std::uint64_t due = seeded;
  // Up and down like a lift, so that a gain travels through the whole block in one go.
  for (int z = std::countr_zero(due), upwards = 1; due != 0;) {
    const std::uint64_t ahead = upwards != 0 ? due >> z << z : due << (63 - z) >> (63 - z);
    if (ahead == 0) {
      upwards ^= 1;
      continue;
    }
    z = upwards != 0 ? std::countr_zero(ahead) : 63 - std::countl_zero(ahead);
    const std::uint64_t bit = std::uint64_t{1} << z;
    due &= ~bit;
    if (flood_plane(reinterpret_cast<const Row*>(eligible) + z * kWidth,
                    reinterpret_cast<Row*>(region) + z * kWidth, (seeded & ~gained & bit) != 0)) {
      gained |= bit;
      due |= (bit << 1 | bit >> 1) & all;
    }
  }
  return gained;
}

std::uint64_t grow_planes(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::uint64_t seeded) {
  constexpr std::array kByWidth{grow_rows<std::uint8_t>, grow_rows<std::uint16_t>,
                                grow_rows<std::uint32_t>, grow_rows<std::uint64_t>};
  return kByWidth[std::countr_zero(shape.width) - 3](shape, eligible, region, seeded);
}

template <typename Row>
void columns_of(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                std::uint64_t* near, std::uint64_t* far) {
  constexpr std::size_t kWidth = 8 * sizeof(Row);
  const hn::CappedTag<Row, kWidth> d;
  for (; planes != 0; planes &= planes - 1) {
    const int z = std::countr_zero(planes);
    near[z] = far[z] = 0;
    for (std::size_t y = 0; y < kWidth; y += hn::Lanes(d)) {
      const auto rows = hn::LoadU(d, reinterpret_cast<const Row*>(region) + z * kWidth + y);
      near[z] |= bits_of(d, hn::TestBit(rows, hn::Set(d, Row{1}))) << y;
      far[z] |=
          bits_of(d, hn::TestBit(rows, hn::Set(d, static_cast<Row>(Row{1} << (shape.edge - 1)))))
          << y;
    }
  }
}

void columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
             std::uint64_t* near, std::uint64_t* far) {
  constexpr std::array kByWidth{columns_of<std::uint8_t>, columns_of<std::uint16_t>,
                                columns_of<std::uint32_t>, columns_of<std::uint64_t>};
  kByWidth[std::countr_zero(shape.width) - 3](shape, region, planes, near, far);
}

}  // namespace
}  // namespace numagauge::srg::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::srg {

HWY_EXPORT(test_planes);
HWY_EXPORT(grow_planes);
HWY_EXPORT(columns);

void test_simd(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
               std::size_t planes, std::byte* bits) {
  HWY_DYNAMIC_DISPATCH(test_planes)(test, shape, voxels, planes, bits);
}

std::uint64_t grow_simd(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                        std::uint64_t seeded) {
  return HWY_DYNAMIC_DISPATCH(grow_planes)(shape, eligible, region, seeded);
}

void read_columns(const BlockShape& shape, const std::byte* region, std::uint64_t planes,
                  std::uint64_t* near, std::uint64_t* far) {
  HWY_DYNAMIC_DISPATCH(columns)(shape, region, planes, near, far);
}

}  // namespace numagauge::srg
#endif
