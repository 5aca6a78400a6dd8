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
void start_sums_of(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                   RunningSums& sums) {
  const std::size_t samples = shape.row_samples();
  std::uint32_t* HWY_RESTRICT columns = sums.columns.data();
  std::uint32_t* HWY_RESTRICT slopes = sums.slopes.data();
  for (std::ptrdiff_t offset = -kReachDown - 1; offset <= kReachDown; ++offset) {
    const auto* HWY_RESTRICT row = reinterpret_cast<const Sample*>(input(y + offset));
    const std::uint32_t weight = tent_weight(offset);
    // When the tent moved down to row y, this row's weight changed by so much.
    const auto change = static_cast<std::uint32_t>(offset >= 0 ? 1 : -1);
    for (std::size_t x = 0; x < samples; ++x) {
      columns[x] += weight * row[x];
      slopes[x] += change * row[x];
    }
  }
}

// The prefix sums of one channel, along a row whose ends are replicated as far as the filter
// reaches.
HWY_INLINE void sum_prefixes(const std::uint32_t* HWY_RESTRICT columns, std::size_t width,
                             std::size_t channels, std::uint32_t* HWY_RESTRICT prefixes) {
  std::uint32_t total = 0;
  for (std::ptrdiff_t x = 0; x <= kReachAcross; ++x) {
    total += columns[0];
    *prefixes = total;
    prefixes += channels;
  }
#pragma GCC unroll 8
  for (std::size_t x = 0; x < width; ++x) {
    total += columns[x * channels];
    *prefixes = total;
    prefixes += channels;
  }
  for (std::ptrdiff_t x = 0; x < kReachAcross; ++x) {
    total += columns[(width - 1) * channels];
    *prefixes = total;
    prefixes += channels;
  }
}

template <typename Sample>
void filter_across(const ImageShape& shape, RunningSums& sums, Sample* HWY_RESTRICT out) {
  for (std::size_t channel = 0; channel < shape.channels; ++channel)
    sum_prefixes(&sums.columns[channel], shape.width, shape.channels, &sums.prefixes[channel]);
  const std::size_t samples = shape.row_samples();
  const std::uint32_t* before_window = sums.prefixes.data();
  const std::uint32_t* end_of_window = before_window + kTapsAcross * shape.channels;
  for (std::size_t x = 0; x < samples; ++x) {
    const std::uint32_t window = end_of_window[x] - before_window[x];
    out[x] = static_cast<Sample>((window + kTotalWeight / 2) / kTotalWeight);
  }
}

template <typename Sample>
void move_tent_down(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                    RunningSums& sums) {
  const auto* leaving = reinterpret_cast<const Sample*>(input(y - kReachDown - 1));
  const auto* peak = reinterpret_cast<const Sample*>(input(y));
  const auto* entering = reinterpret_cast<const Sample*>(input(y + kReachDown + 1));
  const std::size_t samples = shape.row_samples();
  std::uint32_t* HWY_RESTRICT columns = sums.columns.data();
  std::uint32_t* HWY_RESTRICT slopes = sums.slopes.data();
  for (std::size_t x = 0; x < samples; ++x) {
    slopes[x] += leaving[x] + entering[x] - 2U * peak[x];
    columns[x] += slopes[x];
  }
}

void start(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y, RunningSums& sums) {
  sums.columns.assign(shape.row_samples(), 0);
  sums.slopes.assign(shape.row_samples(), 0);
  sums.prefixes.resize(shape.row_samples() + kTapsAcross * shape.channels);
  if (shape.sample_bytes == 1) {
    start_sums_of<std::uint8_t>(shape, input, y, sums);
  } else {
    start_sums_of<std::uint16_t>(shape, input, y, sums);
  }
}

void filter(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y, RunningSums& sums,
            std::byte* out) {
  if (shape.sample_bytes == 1) {
    filter_across(shape, sums, reinterpret_cast<std::uint8_t*>(out));
    move_tent_down<std::uint8_t>(shape, input, y, sums);
  } else {
    filter_across(shape, sums, reinterpret_cast<std::uint16_t*>(out));
    move_tent_down<std::uint16_t>(shape, input, y, sums);
  }
}

}  // namespace
}  // namespace numagauge::epfilter::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::epfilter {

HWY_EXPORT(start);
HWY_EXPORT(filter);

void start_sums(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                RunningSums& sums) {
  HWY_DYNAMIC_DISPATCH(start)(shape, input, y, sums);
}

void filter_row(const ImageShape& shape, const InputRows& input, std::ptrdiff_t y,
                RunningSums& sums, std::byte* out) {
  HWY_DYNAMIC_DISPATCH(filter)(shape, input, y, sums, out);
}

}  // namespace numagauge::epfilter
#endif
