// The transposes and the twiddle, which are all the traffic of the six-step FFT.
#include <algorithm>
#include <array>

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

template <class D>
HWY_INLINE void store(D d, hn::Vec<D> values, double* to, bool bypass_caches) {
  if (bypass_caches) {
    hn::Stream(values, d, to);
  } else {
    hn::Store(values, d, to);
  }
}

// No hardware prefetcher follows a column, so the lines of later rows are asked for ahead.
HWY_INLINE void prefetch_later_rows(std::span<const Complex* const> rows, std::size_t row,
                                    std::size_t first_column, std::size_t columns) {
  constexpr std::size_t kRowsAhead = 16;
  const std::size_t end = std::min(row + kRowsAhead + kPointsPerLine, rows.size());
  for (std::size_t later = row + kRowsAhead; later < end; ++later) {
    for (std::size_t column = 0; column < columns; column += kPointsPerLine)
      hwy::Prefetch(rows[later] + first_column + column);
  }
}

// It takes four rows at a time, so that each target gets a whole cache line in one go.
void gather(std::span<const Complex* const> rows, std::size_t first,
            std::span<Complex* const> targets, bool bypass_caches) {
  const hn::CappedTag<double, 2> d;
  for (std::size_t row = 0; row < rows.size(); row += kPointsPerLine) {
    prefetch_later_rows(rows, row, first, targets.size());
    const std::array sources{rows[row] + first, rows[row + 1] + first, rows[row + 2] + first,
                             rows[row + 3] + first};
    for (std::size_t column = 0; column < targets.size(); ++column) {
      auto* to = reinterpret_cast<double*>(targets[column] + row);
      for (std::size_t lane = 0; lane < 2 * kPointsPerLine; lane += hn::Lanes(d)) {
        const auto* point = reinterpret_cast<const double*>(sources[lane / 2] + column);
        store(d, hn::Load(d, point + lane % 2), to + lane, bypass_caches);
      }
    }
  }
  if (bypass_caches) hwy::FlushStream();
}

#if HWY_TARGET == HWY_SCALAR

void multiply(const Complex* from, Complex* to, std::span<const Complex> coarse,
              std::span<const Complex> fine, bool /*bypass_caches*/) {
  for (std::size_t k = 0; k < coarse.size() * fine.size(); ++k)
    to[k] = from[k] * coarse[k / fine.size()] * fine[k % fine.size()];
}

#else

// Multiplies each pair of lanes, as a complex number, by `real` + i `imaginary`.
template <class D>
HWY_INLINE hn::Vec<D> times(D d, hn::Vec<D> points, hn::Vec<D> real, hn::Vec<D> imaginary) {
  const auto swapped = hn::Reverse2(d, points);
  const auto signed_imaginary = hn::OddEven(imaginary, hn::Neg(imaginary));
  return hn::MulAdd(swapped, signed_imaginary, hn::Mul(points, real));
}

void multiply(const Complex* from, Complex* to, std::span<const Complex> coarse,
              std::span<const Complex> fine, bool bypass_caches) {
  const hn::CappedTag<double, 2 * kPointsPerLine> d;
  const auto* in = reinterpret_cast<const double*>(from);
  auto* out = reinterpret_cast<double*>(to);
  const auto* fine_roots = reinterpret_cast<const double*>(fine.data());
  const std::size_t doubles = 2 * fine.size();
  for (const Complex& coarse_root : coarse) {
    const auto real = hn::Set(d, coarse_root.real());
    const auto imaginary = hn::Set(d, coarse_root.imag());
    for (std::size_t lane = 0; lane < doubles; lane += hn::Lanes(d)) {
      const auto roots = times(d, hn::LoadU(d, fine_roots + lane), real, imaginary);
      const auto products = times(d, hn::Load(d, in + lane), hn::DupEven(roots), hn::DupOdd(roots));
      store(d, products, out + lane, bypass_caches);
    }
    in += doubles;
    out += doubles;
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
