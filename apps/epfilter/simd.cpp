// Running sums in both directions: a tent's second difference has three terms, and a flat window
// is the difference of two prefix sums. All of it wraps modulo 2^32, and the result fits. The loops
// are plain ones, which the compiler vectorises for each instruction set.
#include "apps/epfilter/filter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/epfilter/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::epfilter::HWY_NAMESPACE {
namespace {

template <typename Sample>
void filter_across(const ImageShape& shape, const std::uint32_t* HWY_RESTRICT sums,
                   std::uint32_t* HWY_RESTRICT prefix, Sample* HWY_RESTRICT out) {
  const std::size_t step = shape.channels;
  const std::size_t samples = shape.row_samples();
  for (std::size_t channel = 0; channel < step; ++channel) {
    std::uint32_t total = 0;
    std::uint32_t* at = prefix + channel;
    for (std::ptrdiff_t x = 0; x <= kAcross; ++x, at += step) *at = total += sums[channel];
#pragma GCC unroll 8
    for (std::size_t x = channel; x < samples; x += step, at += step) *at = total += sums[x];
    for (std::ptrdiff_t x = 0; x < kAcross; ++x, at += step)
      *at = total += sums[samples - step + channel];
  }
  const std::uint32_t* ahead = prefix + (2 * kAcross + 1) * step;
  for (std::size_t x = 0; x < samples; ++x)
    out[x] = static_cast<Sample>((ahead[x] - prefix[x] + kWeight / 2) / kWeight);
}

template <typename Sample>
void filter_as(const ImageShape& shape, const Rows& rows, Units which,
               std::vector<std::uint32_t>& scratch) {
  const std::size_t samples = shape.row_samples();
  scratch.assign(3 * samples + (2 * kAcross + 1) * shape.channels, 0);
  std::uint32_t* HWY_RESTRICT sums = scratch.data();
  std::uint32_t* HWY_RESTRICT slopes = sums + samples;  // this row's sum less the one above
  const auto first = static_cast<std::ptrdiff_t>(which.begin);
  for (std::ptrdiff_t offset = -kDown - 1; offset <= kDown; ++offset) {
    const auto* HWY_RESTRICT row = reinterpret_cast<const Sample*>(rows.in(first + offset));
    const auto weight = static_cast<std::uint32_t>(kDown + 1 - std::abs(offset));
    const std::uint32_t sign = offset >= 0 ? 1 : ~0U;
    for (std::size_t x = 0; x < samples; ++x) {
      sums[x] += weight * row[x];
      slopes[x] += sign * row[x];
    }
  }
  for (auto y = first; y < static_cast<std::ptrdiff_t>(which.end); ++y) {
    filter_across(shape, sums, slopes + samples, reinterpret_cast<Sample*>(rows.out(y)));
    const auto* above = reinterpret_cast<const Sample*>(rows.in(y - kDown - 1));
    const auto* here = reinterpret_cast<const Sample*>(rows.in(y));
    const auto* below = reinterpret_cast<const Sample*>(rows.in(y + kDown + 1));
    for (std::size_t x = 0; x < samples; ++x)
      sums[x] += slopes[x] += above[x] + below[x] - 2U * here[x];
  }
}

void filter(const ImageShape& shape, const Rows& rows, Units which,
            std::vector<std::uint32_t>& scratch) {
  (shape.sample_bytes == 1 ? filter_as<std::uint8_t> : filter_as<std::uint16_t>)(shape, rows, which,
                                                                                 scratch);
}

}  // namespace
}  // namespace numagauge::epfilter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::epfilter {

HWY_EXPORT(filter);
void filter_simd(const ImageShape& shape, const Rows& rows, Units which,
                 std::vector<std::uint32_t>& scratch) {
  HWY_DYNAMIC_DISPATCH(filter)(shape, rows, which, scratch);
}

}  // namespace numagauge::epfilter
#endif
