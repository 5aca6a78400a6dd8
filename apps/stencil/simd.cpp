// The sweep with vectors along x. An output that is too large for the caches bypasses them.
#include <algorithm>
#include <cstdint>

#include "apps/stencil/sweep.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/stencil/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::stencil::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kLinePoints = kLineBytes / sizeof(double);

// The new values of one vector of points. `row` is the index of their row's first point.
template <class D>
HWY_INLINE hn::Vec<D> update(D d, const Planes& planes, std::size_t row, std::size_t x) {
  const std::size_t at = row + x;
  const double* here = planes.here + at;
  const auto centre = hn::LoadU(d, here);
  const auto along_x = hn::Add(hn::LoadU(d, here - 1), hn::LoadU(d, here + 1));
  const auto along_y =
      hn::Add(hn::LoadU(d, here - planes.width), hn::LoadU(d, here + planes.width));
  const auto along_z = hn::Add(hn::LoadU(d, planes.before + at), hn::LoadU(d, planes.after + at));
  const auto neighbours = hn::Add(hn::Add(along_x, along_y), along_z);
  auto value = hn::Add(hn::Mul(centre, hn::Set(d, kCentreWeight)),
                       hn::Mul(neighbours, hn::Set(d, kNeighbourWeight)));

  // The points at a row's ends lie on a face. They have read whatever is next to them in memory,
  // and now get their old values back.
  if (x == 0) value = hn::IfThenElse(hn::FirstN(d, 1), centre, value);
  if (x + hn::Lanes(d) == planes.width)
    value = hn::IfThenElse(hn::FirstN(d, hn::Lanes(d) - 1), value, centre);
  return value;
}

void sweep(const Planes& planes, bool bypass_caches) {
  const hn::CappedTag<double, kLinePoints> d;
  const hn::CappedTag<double, 1> single;
  const std::size_t width = planes.width;
  const bool rows_are_whole_lines =
      width % kLinePoints == 0 && reinterpret_cast<std::uintptr_t>(planes.out) % kLineBytes == 0;
  const bool stream = bypass_caches && rows_are_whole_lines;
  const std::size_t last_row = (planes.height - 1) * width;

  std::copy_n(planes.here, width, planes.out);
  for (std::size_t row = width; row < last_row; row += width) {
    double* out = planes.out + row;
    std::size_t x = 0;
    for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
      const auto values = update(d, planes, row, x);
      if (stream) {
        hn::Stream(values, d, out + x);
      } else {
        hn::StoreU(values, d, out + x);
      }
    }
    for (; x < width; ++x) hn::StoreU(update(single, planes, row, x), single, out + x);
  }
  std::copy_n(planes.here + last_row, width, planes.out + last_row);
  if (stream) hwy::FlushStream();
}

}  // namespace
}  // namespace numagauge::stencil::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::stencil {

HWY_EXPORT(sweep);
void sweep_simd(const Planes& planes, bool bypass_caches) {
  HWY_DYNAMIC_DISPATCH(sweep)(planes, bypass_caches);
}

}  // namespace numagauge::stencil
#endif
