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

// The lanes at a row's ends read their neighbours in memory, and are then put back.
template <class D>
HWY_INLINE hn::Vec<D> update(D d, const Planes& planes, std::size_t row, std::size_t x) {
  const std::size_t at = row + x;
  const double* here = planes.here + at;
  const auto centre = hn::LoadU(d, here);
  auto sum = hn::Add(hn::LoadU(d, here - 1), hn::LoadU(d, here + 1));
  sum = hn::Add(sum, hn::Add(hn::LoadU(d, here - planes.width), hn::LoadU(d, here + planes.width)));
  sum = hn::Add(sum, hn::Add(hn::LoadU(d, planes.before + at), hn::LoadU(d, planes.after + at)));
  auto value = hn::Add(hn::Mul(centre, hn::Set(d, kCentreWeight)),
                       hn::Mul(sum, hn::Set(d, kNeighbourWeight)));
  if (x == 0) value = hn::IfThenElse(hn::FirstN(d, 1), centre, value);
  if (x + hn::Lanes(d) == planes.width)
    value = hn::IfThenElse(hn::FirstN(d, hn::Lanes(d) - 1), value, centre);
  return value;
}

void sweep(const Planes& planes, bool bypass_caches) {
  const hn::CappedTag<double, 8> d;
  const hn::CappedTag<double, 1> one;
  const std::size_t width = planes.width;
  const bool stream =
      bypass_caches && width % 8 == 0 && reinterpret_cast<std::uintptr_t>(planes.out) % 64 == 0;
  const std::size_t last = (planes.height - 1) * width;
  std::copy_n(planes.here, width, planes.out);
  for (std::size_t row = width; row < last; row += width) {
    std::size_t x = 0;
    for (; x + hn::Lanes(d) <= width; x += hn::Lanes(d)) {
      stream ? hn::Stream(update(d, planes, row, x), d, planes.out + row + x)
             : hn::StoreU(update(d, planes, row, x), d, planes.out + row + x);
    }
    for (; x < width; ++x) hn::StoreU(update(one, planes, row, x), one, planes.out + row + x);
  }
  std::copy_n(planes.here + last, width, planes.out + last);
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
