// Scaling is monotonic, so the stored values that pass are one interval, and the seed's is in it.
// The interval's ends are found by bisection with the definition itself, which makes them exact.
#include "apps/srg/criterion.hpp"

#include <bit>
#include <functional>
#include <limits>

namespace numagauge::srg {
namespace {

// Numbers of any type as unsigned keys in the same order, so that one bisection serves them all.
template <typename T>
struct Ordered {
  using Limits = std::numeric_limits<T>;
  using FloatBits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  static constexpr FloatBits kSign = FloatBits{1} << (8 * sizeof(FloatBits) - 1);
  static constexpr T kGreatest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  static constexpr T kLeast = Limits::has_infinity ? static_cast<T>(-kGreatest) : Limits::min();

  static std::uint64_t key(T value) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(kLeast);
    } else {
      const auto bits = std::bit_cast<FloatBits>(value);
      const bool negative = (bits & kSign) != 0;
      return negative ? ~bits : bits | kSign;
    }
  }

  static T value(std::uint64_t key) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(key + static_cast<std::uint64_t>(kLeast));
    } else {
      const auto bits = static_cast<FloatBits>(key);
      const bool negative = (bits & kSign) == 0;
      return std::bit_cast<T>(negative ? ~bits : bits ^ kSign);
    }
  }
};

// The last key that passes on the way from `passing` to `limit`, which may lie on either side of
// it.
std::uint64_t last_passing(std::uint64_t passing, std::uint64_t limit,
                           const std::function<bool(std::uint64_t)>& passes) {
  const bool upwards = limit > passing;
  std::uint64_t room = upwards ? limit - passing : passing - limit;
  for (std::uint64_t step = std::bit_floor(room); step > 0; step /= 2) {
    if (step > room) continue;
    const std::uint64_t next = upwards ? passing + step : passing - step;
    if (!passes(next)) continue;
    passing = next;
    room -= step;
  }
  return passing;
}

}  // namespace

template <typename T>
void VoxelTest::find_bounds(const Scan& scan, T passing) {
  using Keys = Ordered<T>;
  const auto passes = [&](std::uint64_t key) {
    return range.holds(scan.scaled(static_cast<double>(Keys::value(key)), criterion));
  };
  const std::uint64_t start = Keys::key(passing);
  const T low = Keys::value(last_passing(start, Keys::key(Keys::kLeast), passes));
  const T high = Keys::value(last_passing(start, Keys::key(Keys::kGreatest), passes));
  std::memcpy(&least_bytes_, &low, sizeof(T));
  std::memcpy(&greatest_bytes_, &high, sizeof(T));
}

VoxelTest::VoxelTest(const Scan& scan, const Start& start, Criterion chosen)
    : volume(scan.shape()), criterion(chosen), range(start.range) {
  with_voxel_type(volume.type, [&]<typename Voxel>(Voxel seed_voxel) {
    if (criterion == Criterion::mean) {
      find_bounds(scan, static_cast<SumOf<Voxel>>(scan.measure(start.seed, criterion)));
    } else {
      scan.copy_run(start.seed, 1, reinterpret_cast<std::byte*>(&seed_voxel));
      find_bounds(scan, seed_voxel);
    }
  });
}

}  // namespace numagauge::srg
