// The blur at memory speed.
//
// Samples are read in pairs, as lanes of twice their width, so nothing is widened or shuffled. Over
// the nine neighbours it sums the pairs as they are, letting them wrap, and their upper samples
// alone; the difference is the sum of the lower ones. In a grey image the two are neighbours, and
// share the sum of their pair. Several rows go at once, which shares each row's horizontal sum
// among three outputs and keeps more cache misses in flight.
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

// The two samples of each lane, added. Highway 1.0 has no name for x86's instruction for it.
template <class D>
HWY_INLINE hn::Vec<D> sum_of_pair(D d, hn::Vec<D> pairs) {
  constexpr int kBits = 4 * sizeof(hn::TFromD<D>);
#if HWY_TARGET == HWY_AVX3
  if constexpr (kBits == 8) return {_mm512_maddubs_epi16(pairs.raw, _mm512_set1_epi8(1))};
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kBits == 8) return {_mm256_maddubs_epi16(pairs.raw, _mm256_set1_epi8(1))};
#endif
  return hn::Add(hn::And(pairs, hn::Set(d, (1U << kBits) - 1)), hn::ShiftRight<kBits>(pairs));
}

// With `Grey`, `pairs` gets the sum of the lower samples alone.
template <bool Grey, class D>
HWY_INLINE void sum_across(D d, const std::byte* at, std::size_t pixel, hn::Vec<D>& pairs,
                           hn::Vec<D>& uppers) {
  constexpr int kBits = 4 * sizeof(hn::TFromD<D>);
  const hn::Repartition<std::uint8_t, D> d8;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(at);
  const auto left = hn::BitCast(d, hn::LoadU(d8, bytes - pixel));
  const auto middle = hn::BitCast(d, hn::LoadU(d8, bytes));
  const auto right = hn::BitCast(d, hn::LoadU(d8, bytes + pixel));
  if constexpr (Grey) {
    const auto shared = sum_of_pair(d, middle);
    pairs = hn::Add(shared, hn::And(left, hn::Set(d, (1U << kBits) - 1)));
    uppers = hn::Add(shared, hn::ShiftRight<kBits>(right));
  } else {
    pairs = hn::Add(hn::Add(left, right), middle);
    uppers = hn::Add(hn::Add(hn::ShiftRight<kBits>(left), hn::ShiftRight<kBits>(right)),
                     hn::ShiftRight<kBits>(middle));
  }
}

template <std::size_t Rows>
struct Group {
  std::array<const std::byte*, Rows + 2> in;
  std::array<std::byte*, Rows> out;
  // Where the next group's new rows will be, if rows follow each other. It need not be memory.
  std::uintptr_t next;
  std::size_t stride;
};

// Adds three rows. Two outputs in turn add the same two first, which the compiler then does once.
template <class V>
HWY_INLINE V sum_down(std::size_t row, V above, V here, V below) {
  return row % 2 == 0 ? hn::Add(hn::Add(here, below), above) : hn::Add(hn::Add(above, here), below);
}

// One vector of each of the group's rows, into `lines`, which has a line for each.
template <bool Grey, class D, std::size_t Rows>
HWY_INLINE void blur_column(D d, const Group<Rows>& group, std::size_t x, std::size_t pixel,
                            std::uint8_t* lines) {
  constexpr int kBits = 4 * sizeof(hn::TFromD<D>);
  const hn::Repartition<std::uint8_t, D> d8;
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
    const auto uppers = sum_down(row, uppers_above, uppers_here, uppers_below);
    auto lowers = sum_down(row, pairs_above, pairs_here, pairs_below);
    if constexpr (!Grey) lowers = hn::Sub(lowers, hn::ShiftLeft<kBits>(uppers));
    const auto means = hn::Or(mean_of(d, lowers), hn::ShiftLeft<kBits>(mean_of(d, uppers)));
    hn::Store(hn::BitCast(d8, means), d8, lines + row * kLine);
    pairs_above = pairs_here;
    uppers_above = uppers_here;
    pairs_here = pairs_below;
    uppers_here = uppers_below;
  }
}

// Whole lines of [begin, end), whose neighbours on both sides must be readable.
template <typename Pair, std::size_t Rows, bool Stream, bool Grey = false>
HWY_INLINE void blur_lines(const Group<Rows> group, std::size_t begin, std::size_t end,
                           std::size_t pixel) {
  const Tag<Pair> d;
  const hn::Repartition<std::uint8_t, Tag<Pair> > d8;
  for (std::size_t x = begin; x < end; x += kLine) {
    // Into the second-level cache, since the first could not hold them.
    for (std::size_t row = 0; Stream && row < Rows; ++row)
      __builtin_prefetch(reinterpret_cast<const char*>(group.next + row * group.stride + x), 0, 2);
    // Each line is stored in one go, so that write-combining buffers leave full. The compiler keeps
    // these in registers; an array of vectors would not compile for SVE.
    alignas(kLine) std::array<std::uint8_t, Rows * kLine> lines;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < kLine; lane += hn::Lanes(d8))
      blur_column<Grey>(d, group, x + lane, pixel, &lines[lane]);
#pragma GCC unroll 16
    for (std::size_t at = 0; at < lines.size(); at += hn::Lanes(d8)) {
      auto* to = reinterpret_cast<std::uint8_t*>(group.out[at / kLine] + x + at % kLine);
      Stream ? hn::Stream(hn::Load(d8, &lines[at]), d8, to)
             : hn::StoreU(hn::Load(d8, &lines[at]), d8, to);
    }
  }
}

// Copies the line at `x` of a row of `size` bytes, with a pixel on either side that is the edge's
// own where the image ends.
HWY_INLINE void pad_line(const Strip& strip, const std::byte* row, std::size_t x, std::size_t size,
                         std::byte* line) {
  const std::size_t pixel = strip.channels * strip.sample_bytes;
  const std::size_t count = std::min(kLine, size - x);
  const std::size_t before = x == 0 && strip.left_edge ? 0 : pixel;
  const std::size_t after = strip.right_edge ? std::min(pixel, size - x - count) : pixel;
  // The usual two ends take copies of fixed length, which need no calls; the second overwrites what
  // the first has copied too much.
  if (before == 0 && size >= kLine + kWidestPixel) {
    std::memcpy(line - pixel, row, kWidestPixel);
    std::memcpy(line, row, kLine + kWidestPixel);
  } else if (x > 0 && count == kLine && after == 0) {
    std::memcpy(line + kLine + pixel - kWidestPixel, row + size - kWidestPixel, kWidestPixel);
    std::memcpy(line - kWidestPixel, row + x - kWidestPixel, kWidestPixel + kLine);
  } else {
    std::memset(line, 0, kLine + kWidestPixel);
    std::memcpy(line - before, row + x - before, before + count + after);
    if (before == 0) std::memcpy(line - pixel, row, pixel);
    if (after < pixel) std::memcpy(line + (size - x), row + size - pixel, pixel - after);
  }
}

// A line at either end of the rows goes through copies that have the missing neighbours.
template <typename Pair, std::size_t Rows, bool Stream>
void blur_end(const Strip& strip, const Group<Rows>& group, std::size_t x, std::size_t size) {
  const std::size_t pixel = strip.channels * strip.sample_bytes;
  const std::size_t count = std::min(kLine, size - x);
  std::array<std::array<std::byte, kLine + 2 * kWidestPixel>, Rows + 2> in;
  std::array<std::array<std::byte, kLine>, Rows> out;
  Group<Rows> padded = group;
  padded.next += x;
  for (std::size_t row = 0; row < Rows + 2; ++row) {
    pad_line(strip, group.in[row], x, size, &in[row][kWidestPixel]);
    padded.in[row] = &in[row][kWidestPixel];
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
  const auto last = reinterpret_cast<std::uintptr_t>(group.in[Rows + 1]);
  group.stride = last - reinterpret_cast<std::uintptr_t>(group.in[Rows]);
  group.next = last + group.stride;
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
  const bool stream = strip.bypass_caches &&
                      std::all_of(strip.out.begin(), strip.out.end(), [](const std::byte* row) {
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
