// One plane of a 7-point Jacobi sweep. Points on the grid's faces keep their values.
#pragma once

#include <cstddef>

namespace numagauge::stencil {

inline constexpr double kCentreWeight = 0.25;
inline constexpr double kNeighbourWeight = 0.125;

struct Planes {
  std::size_t width = 0;
  std::size_t height = 0;
  const double* before = nullptr;
  const double* here = nullptr;
  const double* after = nullptr;
  double* out = nullptr;
};

// For a plane that is not the first or the last.
void sweep_simd(const Planes& planes, bool bypass_caches);

}  // namespace numagauge::stencil
