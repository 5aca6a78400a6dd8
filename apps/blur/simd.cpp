// The blur at memory speed.
//
// Samples are read in pairs, as lanes of twice their width, so nothing is widened or shuffled. Over
// the nine neighbours it sums the pairs as they are, letting them wrap, and their upper samples
// alone; the difference is the sum of the lower ones. In a grey image the two share neighbours, and
// are summed directly from two loads. Several rows go at once, which shares each
// row's horizontal sum among three outputs and keeps more cache misses in flight.
#include <algorithm>
#include <array>
#include <cstring>

#include "apps/blur/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "apps/blur/simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::blur::HWY_NAMESPACE {
namespace {
#if HWY_TARGET == HWY_SCALAR

void blur_strip(const Strip& strip) { run_kernel(Kernel::optimal, strip); }

#else

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kLine = 64;
constexpr std::size_t kWidestPixel = 8;
constexpr std::size_t kRowsAtOnce = 4;

template <typename Pair>
using Tag = hn::CappedTag<Pair, kLine / sizeof(Pair)>;

// (sum + 4) / 9. The multipliers are exact for every sum of nine samples.
template <class D>
HWY_INLINE hn::Vec<D> mean_of(D d, hn::Vec<D> sum) {
  if constexpr (sizeof(hn::TFromD<D>) == 2) {
    const hn::RebindToSigned<D> di;
    return hn::BitCast(d, hn::MulFixedPoint15(hn::BitCast(di, sum), hn::Set(di, 3641)));
  } else {
    const hn::RebindToSigned<D> di;
    const hn::RebindToFloat<D> df;
    const auto mean = hn::MulAdd(hn::ConvertTo(df, hn::BitCast(di, sum)), hn::Set(df, 1.0F / 9),
                                 hn::Set(df, 0.5F));
    return hn::BitCast(d, hn::ConvertTo(di, mean));
  }
}

// With `Grey`, `pairs` gets the sum of the lower samples alone.
template <bool Grey, class D>
HWY_INLINE void sum_across(D d, const std::byte* at, std::size_t pixel, hn::Vec<D>& pairs,
                           hn::Vec<D>& uppers) {
  constexpr int kBits = 4 * sizeof(hn::TFromD<D>);
  const hn::Repartition<std::uint8_t, D> d8;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(at);
  const auto left = hn::BitCast(d, hn::LoadU(d8, bytes - pixel));

  const auto right = hn::BitCast(d, hn::LoadU(d8, bytes + pixel));
  if constexpr (Grey) {
    const auto lower = hn::Set(d, (1U << kBits) - 1);
    const auto shared = hn::Add(hn::ShiftRight<kBits>(left), hn::And(right, lower));
    pairs = hn::Add(shared, hn::And(left, lower));
    uppers = hn::Add(shared, hn::ShiftRight<kBits>(right));
    return;
  }
  const auto middle = hn::BitCast(d, hn::LoadU(d8, bytes));
  pairs = hn::Add(hn::Add(left, right), middle);
  uppers = hn::Add(hn::Add(hn::ShiftRight<kBits>(left), hn::ShiftRight<kBits>(right)),
                   hn::ShiftRight<kBits>(middle));
}

template <std::size_t Rows>
struct Group {
  std::array<const std::byte*, Rows + 2> in;
  std::array<std::byte*, Rows> out;
};

// Whole lines of [begin, end), whose neighbours on both sides must be readable.
template <typename Pair, std::size_t Rows, bool Stream, bool Grey = false>
HWY_INLINE void blur_lines(const Group<Rows> group, std::size_t begin, std::size_t end,
                           std::size_t pixel) {
  constexpr int kBits = 4 * sizeof(Pair);
  const Tag<Pair> d;
  const hn::Repartition<std::uint8_t, Tag<Pair> > d8;
  // The next group's new rows, where rows follow each other, are fetched as one stream meanwhile.
  const auto next =
      reinterpret_cast<std::uintptr_t>(group.in[Rows + 1]) + (group.in[Rows + 1] - group.in[Rows]);
  for (std::size_t x = begin; x < end; x += hn::Lanes(d8)) {
    for (std::size_t line = 0; Stream && line < Rows * hn::Lanes(d8); line += kLine)
      hwy::Prefetch(reinterpret_cast<const char*>(next + Rows * x + line));
    auto pairs_above = hn::Zero(d);
    auto uppers_above = hn::Zero(d);
    auto pairs_here = hn::Zero(d);
    auto uppers_here = hn::Zero(d);
    sum_across<Grey>(d, group.in[0] + x, pixel, pairs_above, uppers_above);
    sum_across<Grey>(d, group.in[1] + x, pixel, pairs_here, uppers_here);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows; ++row) {
      auto pairs_below = hn::Zero(d);
      auto uppers_below = hn::Zero(d);
      sum_across<Grey>(d, group.in[row + 2] + x, pixel, pairs_below, uppers_below);
      const auto uppers = hn::Add(hn::Add(uppers_here, uppers_below), uppers_above);
      auto lowers = hn::Add(hn::Add(pairs_here, pairs_below), pairs_above);
      if constexpr (!Grey) lowers = hn::Sub(lowers, hn::ShiftLeft<kBits>(uppers));
      const auto result =
          hn::BitCast(d8, hn::Or(mean_of(d, lowers), hn::ShiftLeft<kBits>(mean_of(d, uppers))));
      auto* to = reinterpret_cast<std::uint8_t*>(group.out[row] + x);
      if constexpr (Stream) {
        hn::Stream(result, d8, to);
      } else {
        hn::StoreU(result, d8, to);
      }
      pairs_above = pairs_here;
      uppers_above = uppers_here;
      pairs_here = pairs_below;
      uppers_here = uppers_below;
    }
  }
}

// A line at either end of the rows goes through copies that have the missing neighbours.
template <typename Pair, std::size_t Rows, bool Stream>
void blur_end(const Strip& strip, const Group<Rows>& group, std::size_t x, std::size_t size) {
  const std::size_t pixel = strip.channels * strip.sample_bytes;
  const std::size_t count = std::min(kLine, size - x);
  std::array<std::array<std::byte, kLine + 2 * kWidestPixel>, Rows + 2> in{};
  std::array<std::array<std::byte, kLine>, Rows> out{};
  Group<Rows> padded = group;
  const std::size_t before = x == 0 && strip.left_edge ? 0 : pixel;
  const std::size_t after = strip.right_edge ? std::min(pixel, size - x - count) : pixel;
  for (std::size_t row = 0; row < Rows + 2; ++row) {
    std::byte* line = &in[row][kWidestPixel];
    std::memcpy(line - before, group.in[row] + x - before, before + count + after);
    if (before == 0) std::memcpy(line - pixel, group.in[row], pixel);
    if (after < pixel) std::memcpy(line + (size - x), group.in[row] + size - pixel, pixel - after);
    padded.in[row] = line;
  }
  for (std::size_t row = 0; row < Rows; ++row)
    padded.out[row] = count == kLine ? group.out[row] + x : out[row].data();
  if (count == kLine) {
    blur_lines<Pair, Rows, Stream>(padded, 0, kLine, pixel);
    return;
  }
  blur_lines<Pair, Rows, false>(padded, 0, kLine, pixel);
  for (std::size_t row = 0; row < Rows; ++row)
    std::memcpy(group.out[row] + x, out[row].data(), count);
}

template <typename Pair, std::size_t Rows, bool Stream>
void blur_group(const Strip& strip, std::size_t first) {
  Group<Rows> group{};
  std::copy_n(&strip.in[first], Rows + 2, group.in.begin());
  std::copy_n(&strip.out[first], Rows, group.out.begin());
  const std::size_t pixel = strip.channels * strip.sample_bytes;
  const std::size_t size = strip.width * pixel;
  const std::size_t begin = strip.left_edge ? kLine : 0;
  const std::size_t end = std::max(begin, (size - (strip.right_edge ? pixel : 0)) / kLine * kLine);
  if (begin > 0) blur_end<Pair, Rows, Stream>(strip, group, 0, size);
  if (strip.channels == 1) {
    blur_lines<Pair, Rows, Stream, true>(group, begin, end, sizeof(Pair) / 2);
  } else {
    blur_lines<Pair, Rows, Stream>(group, begin, end, pixel);
  }
  for (std::size_t x = end; x < size; x += kLine)
    blur_end<Pair, Rows, Stream>(strip, group, x, size);
}

template <typename Pair, bool Stream>
void blur_rows(const Strip& strip) {
  std::size_t row = 0;
  for (; row + kRowsAtOnce <= strip.out.size(); row += kRowsAtOnce)
    blur_group<Pair, kRowsAtOnce, Stream>(strip, row);
  for (; row < strip.out.size(); ++row) blur_group<Pair, 1, Stream>(strip, row);
  if constexpr (Stream) hwy::FlushStream();
}

void blur_strip(const Strip& strip) {
  const bool stream =
      strip.stream && std::all_of(strip.out.begin(), strip.out.end(), [](const std::byte* row) {
        return reinterpret_cast<std::uintptr_t>(row) % kLine == 0;
      });
  if (strip.sample_bytes == 1) {
    (stream ? blur_rows<std::uint16_t, true> : blur_rows<std::uint16_t, false>)(strip);
  } else {
    (stream ? blur_rows<std::uint32_t, true> : blur_rows<std::uint32_t, false>)(strip);
  }
}

#endif
}  // namespace
}  // namespace numagauge::blur::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::blur {

HWY_EXPORT(blur_strip);
void blur_simd(const Strip& strip) { HWY_DYNAMIC_DISPATCH(blur_strip)(strip); }

}  // namespace numagauge::blur
#endif
