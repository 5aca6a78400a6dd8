#include "apps/srg/kernels.hpp"

#include <limits>

namespace numagauge::srg {
namespace {

// Numbers of any type as unsigned keys in the same order, so that one bisection serves them all.
template <typename T>
struct Ordered {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);

  static std::uint64_t key(T value) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<std::uint64_t>(value) -
             static_cast<std::uint64_t>(std::numeric_limits<T>::min());
    } else {
      const auto bits = std::bit_cast<Bits>(value);
      return (bits & kSign) != 0 ? ~bits : bits | kSign;
    }
  }
  static T value(std::uint64_t key) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(key + static_cast<std::uint64_t>(std::numeric_limits<T>::min()));
    } else {
      const auto bits = static_cast<Bits>(key);
      return std::bit_cast<T>((bits & kSign) != 0 ? bits ^ kSign : ~bits);
    }
  }
};

// Scaling is monotonic, so the values that pass are one interval, and the seed's is among them.
template <typename T>
std::array<std::uint64_t, 2> find_bounds(T passing, const auto& passes) {
  using Limits = std::numeric_limits<T>;
  const T most = Limits::has_infinity ? Limits::infinity() : Limits::max();
  const T least = Limits::has_infinity ? static_cast<T>(-most) : Limits::min();
  std::array<std::uint64_t, 2> bounds{};
  for (std::size_t which = 0; which < 2; ++which) {
    std::uint64_t good = Ordered<T>::key(passing);
    const std::uint64_t room =
        which == 0 ? good - Ordered<T>::key(least) : Ordered<T>::key(most) - good;
    for (std::uint64_t step = std::bit_floor(room), used = 0; step > 0; step /= 2) {
      const std::uint64_t next = which == 0 ? good - step : good + step;
      if (step <= room - used && passes(static_cast<double>(Ordered<T>::value(next))))
        std::tie(good, used) = std::pair(next, used + step);
    }
    const T bound = Ordered<T>::value(good);
    std::memcpy(&bounds[which], &bound, sizeof(T));
  }
  return bounds;
}

bool bit_at(const std::byte* bits, std::size_t index) {
  return ((std::to_integer<unsigned>(bits[index / 8]) >> (index % 8)) & 1) != 0;
}
void set_bit(std::byte* bits, std::size_t index) {
  bits[index / 8] |= static_cast<std::byte>(1U << (index % 8));
}

}  // namespace

VoxelTest::VoxelTest(const Scan& scan, const Start& start, Criterion chosen)
    : volume(scan.shape()), criterion(chosen), range(start.range) {
  const auto passes = [&](double measure) { return range.holds(scan.scaled(measure, criterion)); };
  bounds = with_voxel_type(volume.type, [&](auto stored) {
    if (criterion == Criterion::mean)
      return find_bounds(static_cast<SumOf<decltype(stored)>>(scan.measure(start.seed, criterion)),
                         passes);
    scan.copy_run(start.seed, 1, reinterpret_cast<std::byte*>(&stored));
    return find_bounds(stored, passes);
  });
}

void test_scalar(const VoxelTest& test, const BlockShape& shape, const std::byte* voxels,
                 std::size_t planes, std::byte* bits) {
  const std::size_t row = shape.row_voxels();
  const std::size_t plane = row * row;
  std::memset(bits, 0, planes * shape.mask_plane_bytes());
  with_voxel_type(test.volume.type, [&](auto zero) {
    const auto* stored = reinterpret_cast<const decltype(zero)*>(voxels);
    const auto one = [&](std::size_t at) { return static_cast<double>(stored[at]); };
    const auto deep = [&](std::size_t at) {
      return one(at) + one(at + plane) + one(at + 2 * plane);
    };
    const auto tall = [&](std::size_t at) {
      return deep(at) + deep(at + row) + deep(at + 2 * row);
    };
    for (std::size_t z = 0; z < planes; ++z) {
      for (std::size_t y = 0; y < shape.edge; ++y) {
        for (std::size_t x = 0; x < shape.edge; ++x) {
          const std::size_t at = z * plane + y * row + x;
          const double value =
              shape.halo == 0 ? one(at) : (tall(at) + tall(at + 1) + tall(at + 2)) / 27;
          if (test.range.holds(test.volume.scaled(value)))
            set_bit(bits, (z * shape.width + y) * shape.width + x);
        }
      }
    }
  });
}

std::uint64_t grow_scalar(const BlockShape& shape, const std::byte* eligible, std::byte* region,
                          std::vector<std::uint32_t>& queue) {
  const int shift = std::countr_zero(shape.width);
  std::uint64_t planes = 0;
  const auto visit = [&](std::uint32_t voxel) {
    if (!bit_at(eligible, voxel) || bit_at(region, voxel)) return;
    set_bit(region, voxel);
    queue.push_back(voxel);
  };
  // NOLINTNEXTLINE(modernize-loop-convert): the queue grows
  for (std::size_t next = 0; next < queue.size(); ++next) {
    const std::uint32_t voxel = queue[next];
    planes |= std::uint64_t{1} << (voxel >> (2 * shift));
    for (int axis = 0; axis < 3; ++axis) {
      const std::uint32_t at = (voxel >> (axis * shift)) & (shape.width - 1);
      if (at > 0) visit(voxel - (1U << (axis * shift)));
      if (at + 1 < shape.edge) visit(voxel + (1U << (axis * shift)));
    }
  }
  queue.clear();
  return planes;
}

}  // namespace numagauge::srg
