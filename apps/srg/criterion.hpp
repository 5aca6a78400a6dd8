// The criterion and the range, in the form in which the kernels test voxels.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "apps/srg/scan.hpp"

namespace numagauge::srg {

// The type that holds a sum of 27 voxels.
template <typename Voxel>
using SumOf = std::conditional_t<sizeof(Voxel) <= 2, std::int32_t, double>;

struct VoxelTest {
  // The seed must meet the criterion.
  VoxelTest(const Scan& scan, const Start& start, Criterion chosen);

  // The least and the greatest stored value, or sum, that scales into the range. Vector code
  // compares with these, and so agrees with the definition without scaling a voxel.
  template <typename T>
  T least() const {
    return from_bytes<T>(least_bytes_);
  }
  template <typename T>
  T greatest() const {
    return from_bytes<T>(greatest_bytes_);
  }

  VolumeShape volume;
  Criterion criterion;
  Range range;

 private:
  template <typename T>
  static T from_bytes(const std::uint64_t& bytes) {
    T value{};
    std::memcpy(&value, &bytes, sizeof(T));
    return value;
  }
  template <typename T>
  void find_bounds(const Scan& scan, T passing);

  std::uint64_t least_bytes_ = 0;
  std::uint64_t greatest_bytes_ = 0;
};

}  // namespace numagauge::srg
