#include <algorithm>
#include <array>
#include <cstring>

#include "apps/fft/moves.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/fft/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::fft::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kPerLine = 4;

// Four rows at a time, so that each target gets a whole line. No hardware prefetcher follows a
// column, so the lines of later rows are asked for ahead.
void gather(std::span<const Complex* const> rows, std::size_t first,
            std::span<Complex* const> targets, bool bypass_caches) {
  constexpr std::size_t kAhead = 16;
  const hn::CappedTag<double, 2> d;
  for (std::size_t row = 0; row < rows.size(); row += kPerLine) {
    for (std::size_t later = row + kAhead; later < std::min(row + kAhead + kPerLine, rows.size());
         ++later) {
      for (std::size_t column = 0; column < targets.size(); column += kPerLine)
        hwy::Prefetch(rows[later] + first + column);
    }
    const std::array from{rows[row] + first, rows[row + 1] + first, rows[row + 2] + first,
                          rows[row + 3] + first};
    for (std::size_t column = 0; column < targets.size(); ++column) {
      auto* to = reinterpret_cast<double*>(targets[column] + row);
      for (std::size_t lane = 0; lane < 2 * kPerLine; lane += hn::Lanes(d)) {
        const auto value =
            hn::Load(d, reinterpret_cast<const double*>(from[lane / 2] + column) + lane % 2);
        bypass_caches ? hn::Stream(value, d, to + lane) : hn::Store(value, d, to + lane);
      }
    }
  }
  if (bypass_caches) hwy::FlushStream();
}

#if HWY_TARGET == HWY_SCALAR

void multiply(const Complex* from, Complex* to, std::span<const Complex> coarse,
              std::span<const Complex> fine, bool /*bypass_caches*/) {
  for (const Complex& outer : coarse) {
    for (const Complex& inner : fine) *to++ = *from++ * outer * inner;
  }
}

#else

template <class D>
HWY_INLINE hn::Vec<D> times(D d, hn::Vec<D> a, hn::Vec<D> real, hn::Vec<D> imaginary) {
  return hn::MulAdd(hn::Reverse2(d, a), hn::OddEven(imaginary, hn::Neg(imaginary)),
                    hn::Mul(a, real));
}

void multiply(const Complex* from, Complex* to, std::span<const Complex> coarse,
              std::span<const Complex> fine, bool bypass_caches) {
  const hn::CappedTag<double, 2 * kPerLine> d;
  const auto* in = reinterpret_cast<const double*>(from);
  auto* out = reinterpret_cast<double*>(to);
  for (const Complex& outer : coarse) {
    for (std::size_t lane = 0; lane < 2 * fine.size();
         lane += hn::Lanes(d), in += hn::Lanes(d), out += hn::Lanes(d)) {
      const auto root = times(d, hn::LoadU(d, reinterpret_cast<const double*>(fine.data()) + lane),
                              hn::Set(d, outer.real()), hn::Set(d, outer.imag()));
      const auto value = times(d, hn::Load(d, in), hn::DupEven(root), hn::DupOdd(root));
      bypass_caches ? hn::Stream(value, d, out) : hn::Store(value, d, out);
    }
  }
  if (bypass_caches) hwy::FlushStream();
}

#endif
}  // namespace
}  // namespace numagauge::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::fft {

HWY_EXPORT(gather);
HWY_EXPORT(multiply);

void gather_columns(std::span<const Complex* const> rows, std::size_t first,
                    std::span<Complex* const> targets, bool bypass_caches) {
  HWY_DYNAMIC_DISPATCH(gather)(rows, first, targets, bypass_caches);
}

void twiddle(const Complex* from, Complex* to, std::span<const Complex> coarse,
             std::span<const Complex> fine, bool bypass_caches) {
  HWY_DYNAMIC_DISPATCH(multiply)(from, to, coarse, fine, bypass_caches);
}

}  // namespace numagauge::fft
#endif
