// The blur at the speed of a copy.
//
// Arithmetic. Samples are read in pairs, as lanes of twice their width, so nothing is widened or
// shuffled. In a grey image the two samples of a lane are neighbours, and share the sum of their
// pair. Otherwise the kernel sums the pairs as they are, letting them wrap, and their upper samples
// alone; the difference is the sum of the lower ones. Eight rows go at once, so that ten rows'
// horizontal sums serve eight rows of output.
//
// Memory. While it works on one group of rows, the kernel asks for the next group's, as two long
// streams like those of a fast copy. So the arithmetic never waits for memory, and the misses in
// flight do not depend on how far the core can look ahead. The output leaves in whole cache lines.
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
// As in the fastest copy. More streams, or one, were no faster.
constexpr std::size_t kPrefetchStreams = 2;

template <class D>
constexpr int kSampleBits = 4 * sizeof(hn::TFromD<D>);

template <class D>
HWY_INLINE hn::Vec<D> lower_samples(D d, hn::Vec<D> pairs) {
  return hn::And(pairs, hn::Set(d, (1U << kSampleBits<D>)-1));
}

template <class D>
HWY_INLINE hn::Vec<D> upper_samples(D /*d*/, hn::Vec<D> pairs) {
  return hn::ShiftRight<kSampleBits<D> >(pairs);
}

// The same for a vector that is loaded only for this. AVX2's multiplication can read its operand
// from memory, which its shift cannot, and so saves an instruction.
template <class D>
HWY_INLINE hn::Vec<D> loaded_upper_samples(D d, hn::Vec<D> pairs) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (kSampleBits<D> == 8) return hn::MulHigh(pairs, hn::Set(d, 256));
#endif
  return upper_samples(d, pairs);
}

// The two samples of each lane, added. Highway 1.0 has no name for x86's instruction for it.
template <class D>
HWY_INLINE hn::Vec<D> sum_of_pair(D d, hn::Vec<D> pairs) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (kSampleBits<D> == 8) return {_mm512_maddubs_epi16(pairs.raw, _mm512_set1_epi8(1))};
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kSampleBits<D> == 8) return {_mm256_maddubs_epi16(pairs.raw, _mm256_set1_epi8(1))};
#endif
  return hn::Add(lower_samples(d, pairs), upper_samples(d, pairs));
}

// (sum + 4) / 9. A test shows that both multipliers are exact for every sum of nine samples.
template <class D>
HWY_INLINE hn::Vec<D> mean_of(D d, hn::Vec<D> sum) {
  const hn::RebindToSigned<D> di;
  if constexpr (kSampleBits<D> == 8) {
    constexpr std::int16_t kNinth = 3641;  // of 2^15, rounded
    return hn::BitCast(d, hn::MulFixedPoint15(hn::BitCast(di, sum), hn::Set(di, kNinth)));
  } else {
    const hn::RebindToFloat<D> df;
    const auto as_float = hn::ConvertTo(df, hn::BitCast(di, sum));
    const auto mean = hn::MulAdd(as_float, hn::Set(df, 1.0F / 9), hn::Set(df, 0.5F));
    return hn::BitCast(d, hn::ConvertTo(di, mean));
  }
}

// Each sample of a vector plus its left and right neighbours. Unless the image is grey, `lowers`
// still has the sums of the upper samples in its upper half.
template <bool Grey, class D>
HWY_INLINE void sum_across(D d, const std::byte* at, std::size_t pixel_bytes, hn::Vec<D>& lowers,
                           hn::Vec<D>& uppers) {
  const hn::Repartition<std::uint8_t, D> d8;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(at);
  const auto left = hn::BitCast(d, hn::LoadU(d8, bytes - pixel_bytes));
  const auto middle = hn::BitCast(d, hn::LoadU(d8, bytes));
  const auto right = hn::BitCast(d, hn::LoadU(d8, bytes + pixel_bytes));
  if constexpr (Grey) {
    const auto shared = sum_of_pair(d, middle);
    lowers = hn::Add(shared, lower_samples(d, left));
    uppers = hn::Add(shared, loaded_upper_samples(d, right));
  } else {
    lowers = hn::Add(hn::Add(left, right), middle);
    uppers =
        hn::Add(hn::Add(upper_samples(d, left), upper_samples(d, right)), upper_samples(d, middle));
  }
}

// Adds three rows. Two outputs in turn add the same two first, which the compiler then does once.
template <class V>
HWY_INLINE V sum_down(std::size_t row, V above, V here, V below) {
  if (row % 2 == 0) return hn::Add(hn::Add(here, below), above);
  return hn::Add(hn::Add(above, here), below);
}

// Rows that are blurred together.
template <std::size_t Rows>
struct Group {
  std::array<const std::byte*, Rows + 2> in;
  std::array<std::byte*, Rows> out;
  // Where the next group's new rows are, if rows follow each other in memory. Prefetching does not
  // fault, so it is no matter if they are not there.
  std::uintptr_t next_rows;
  std::size_t stride;
};

// Asks for the share of the next group that matches the line at `x`. The first-level cache cannot
// hold long rows, but on Zen 5 a prefetch into the second level is a tenth slower.
template <std::size_t Rows>
HWY_INLINE void prefetch_next_group(const Group<Rows>& group, std::size_t x) {
  constexpr std::size_t kRowsPerStream = Rows / kPrefetchStreams;
  constexpr int kFirstLevel = 3;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Rows; ++row) {
    const std::uintptr_t stream =
        group.next_rows + row / kRowsPerStream * kRowsPerStream * group.stride;
    const std::uintptr_t line = stream + kRowsPerStream * x + row % kRowsPerStream * kLine;
    __builtin_prefetch(reinterpret_cast<const char*>(line), /*rw=*/0, kFirstLevel);
  }
}

// A line leaves in one go, so that its write-combining buffer is full when it does.
template <bool Stream, class D8>
HWY_INLINE void store_line(D8 d8, const std::uint8_t* line, std::byte* out) {
  auto* to = reinterpret_cast<std::uint8_t*>(out);
#pragma GCC unroll 4
  for (std::size_t lane = 0; lane < kLine; lane += hn::Lanes(d8)) {
    if constexpr (Stream) {
      hn::Stream(hn::Load(d8, line + lane), d8, to + lane);
    } else {
      hn::StoreU(hn::Load(d8, line + lane), d8, to + lane);
    }
  }
}

// One vector of each of the group's rows, which starts `lane` bytes into the line at `line_x`. The
// results gather in `lines`, which has a line for each row, until a line is complete.
template <bool Grey, bool Stream, class D, std::size_t Rows>
HWY_INLINE void blur_column(D d, const Group<Rows>& group, std::size_t line_x, std::size_t lane,
                            std::size_t pixel_bytes, std::uint8_t* lines) {
  const hn::Repartition<std::uint8_t, D> d8;
  const std::size_t x = line_x + lane;
  const bool completes_line = lane + hn::Lanes(d8) == kLine;
  auto lowers_above = hn::Zero(d);
  auto uppers_above = hn::Zero(d);
  auto lowers_here = hn::Zero(d);
  auto uppers_here = hn::Zero(d);
  sum_across<Grey>(d, group.in[0] + x, pixel_bytes, lowers_above, uppers_above);
  sum_across<Grey>(d, group.in[1] + x, pixel_bytes, lowers_here, uppers_here);
#pragma GCC unroll 8
  for (std::size_t row = 0; row < Rows; ++row) {
    auto lowers_below = hn::Zero(d);
    auto uppers_below = hn::Zero(d);
    sum_across<Grey>(d, group.in[row + 2] + x, pixel_bytes, lowers_below, uppers_below);
    const auto uppers = sum_down(row, uppers_above, uppers_here, uppers_below);
    auto lowers = sum_down(row, lowers_above, lowers_here, lowers_below);
    if constexpr (!Grey) lowers = hn::Sub(lowers, hn::ShiftLeft<kSampleBits<D> >(uppers));
    const auto upper_means = hn::ShiftLeft<kSampleBits<D> >(mean_of(d, uppers));
    const auto means = hn::Or(mean_of(d, lowers), upper_means);
    hn::Store(hn::BitCast(d8, means), d8, lines + row * kLine + lane);
    if (completes_line) store_line<Stream>(d8, lines + row * kLine, group.out[row] + line_x);
    lowers_above = lowers_here;
    uppers_above = uppers_here;
    lowers_here = lowers_below;
    uppers_here = uppers_below;
  }
}

// The whole lines from `begin` to `end`, whose neighbours on both sides must be readable. The group
// is a copy, so that the compiler knows that no store changes it.
template <typename Pair, bool Grey, bool Stream, std::size_t Rows>
HWY_NOINLINE void blur_lines(const Group<Rows>& rows, std::size_t begin, std::size_t end,
                             std::size_t any_pixel_bytes) {
  const Group<Rows> group = rows;
  const std::size_t pixel_bytes = Grey ? sizeof(Pair) / 2 : any_pixel_bytes;
  const hn::CappedTag<Pair, kLine / sizeof(Pair)> d;
  const hn::Repartition<std::uint8_t, decltype(d)> d8;
  for (std::size_t x = begin; x < end; x += kLine) {
    if constexpr (Stream) prefetch_next_group(group, x);
    // The compiler keeps these in registers where it can. An array of vectors would not compile for
    // SVE.
    alignas(kLine) std::array<std::uint8_t, Rows * kLine> lines;
#pragma GCC unroll 2
    for (std::size_t lane = 0; lane < kLine; lane += hn::Lanes(d8))
      blur_column<Grey, Stream>(d, group, x, lane, pixel_bytes, lines.data());
  }
}

template <std::size_t Rows>
using LineKernel = void (*)(const Group<Rows>&, std::size_t begin, std::size_t end,
                            std::size_t pixel_bytes);

template <std::size_t Rows, bool Stream>
LineKernel<Rows> line_kernel(const Strip& strip) {
  const bool grey = strip.channels == 1;
  if (strip.sample_bytes == 1) {
    return grey ? blur_lines<std::uint16_t, true, Stream, Rows>
                : blur_lines<std::uint16_t, false, Stream, Rows>;
  }
  return grey ? blur_lines<std::uint32_t, true, Stream, Rows>
              : blur_lines<std::uint32_t, false, Stream, Rows>;
}

// Blurs a strip in groups of so many rows. The lines at the ends of the rows lack a neighbour, or
// are not whole, and go through padded copies.
template <std::size_t Rows>
class GroupBlur {
 public:
  GroupBlur(const Strip& strip, bool stream)
      : strip_(strip),
        pixel_bytes_(strip.channels * strip.sample_bytes),
        row_bytes_(strip.width * pixel_bytes_),
        cached_kernel_(line_kernel<Rows, false>(strip)),
        kernel_(stream ? line_kernel<Rows, true>(strip) : cached_kernel_) {}

  void blur_group(const std::byte* const* in, std::byte* const* out) const {
    Group<Rows> group{};
    std::copy_n(in, Rows + 2, group.in.begin());
    std::copy_n(out, Rows, group.out.begin());
    const auto last_row = reinterpret_cast<std::uintptr_t>(group.in[Rows + 1]);
    group.stride = last_row - reinterpret_cast<std::uintptr_t>(group.in[Rows]);
    group.next_rows = last_row + group.stride;

    const std::size_t begin = strip_.left_edge ? kLine : 0;
    const std::size_t with_right_neighbour =
        strip_.right_edge ? row_bytes_ - pixel_bytes_ : row_bytes_;
    const std::size_t end = std::max(begin, with_right_neighbour / kLine * kLine);
    if (begin > 0) blur_end_line(group, 0);
    kernel_(group, begin, end, pixel_bytes_);
    for (std::size_t x = end; x < row_bytes_; x += kLine) blur_end_line(group, x);
  }

 private:
  // Copies the line at `x` of a row with a pixel on either side, which is the edge's own where the
  // image ends.
  void pad_line(const std::byte* row, std::size_t x, std::byte* line) const {
    const std::size_t count = std::min(kLine, row_bytes_ - x);
    const std::size_t bytes_before = x == 0 && strip_.left_edge ? 0 : pixel_bytes_;
    const std::size_t bytes_after =
        strip_.right_edge ? std::min(pixel_bytes_, row_bytes_ - x - count) : pixel_bytes_;
    const std::byte* row_end = row + row_bytes_;

    // The two usual ends take copies of a fixed length, which need no calls. In both, the second
    // overwrites what the first has copied too much.
    const bool starts_long_row = bytes_before == 0 && row_bytes_ >= kLine + kWidestPixel;
    const bool ends_with_whole_line = x > 0 && count == kLine && bytes_after == 0;
    if (starts_long_row) {
      std::memcpy(line - pixel_bytes_, row, kWidestPixel);
      std::memcpy(line, row, kLine + kWidestPixel);
    } else if (ends_with_whole_line) {
      std::memcpy(line + kLine + pixel_bytes_ - kWidestPixel, row_end - kWidestPixel, kWidestPixel);
      std::memcpy(line - kWidestPixel, row + x - kWidestPixel, kWidestPixel + kLine);
    } else {
      std::memset(line, 0, kLine + kWidestPixel);
      std::memcpy(line - bytes_before, row + x - bytes_before, bytes_before + count + bytes_after);
      if (bytes_before == 0) std::memcpy(line - pixel_bytes_, row, pixel_bytes_);
      if (bytes_after < pixel_bytes_)
        std::memcpy(line + (row_bytes_ - x), row_end - pixel_bytes_, pixel_bytes_ - bytes_after);
    }
  }

  void blur_end_line(const Group<Rows>& group, std::size_t x) const {
    std::array<std::array<std::byte, kWidestPixel + kLine + kWidestPixel>, Rows + 2> in;
    Group<Rows> padded = group;
    padded.next_rows += Rows / kPrefetchStreams * x;
    for (std::size_t row = 0; row < Rows + 2; ++row) {
      pad_line(group.in[row], x, &in[row][kWidestPixel]);
      padded.in[row] = &in[row][kWidestPixel];
    }
    const std::size_t count = std::min(kLine, row_bytes_ - x);
    if (count == kLine) {
      for (std::size_t row = 0; row < Rows; ++row) padded.out[row] += x;
      kernel_(padded, 0, kLine, pixel_bytes_);
      return;
    }
    std::array<std::array<std::byte, kLine>, Rows> out;
    for (std::size_t row = 0; row < Rows; ++row) padded.out[row] = out[row].data();
    cached_kernel_(padded, 0, kLine, pixel_bytes_);
    for (std::size_t row = 0; row < Rows; ++row)
      std::memcpy(group.out[row] + x, out[row].data(), count);
  }

  const Strip& strip_;
  std::size_t pixel_bytes_;
  std::size_t row_bytes_;
  LineKernel<Rows> cached_kernel_;
  LineKernel<Rows> kernel_;
};

bool rows_start_on_lines(std::span<std::byte* const> rows) {
  return std::all_of(rows.begin(), rows.end(), [](const std::byte* row) {
    return reinterpret_cast<std::uintptr_t>(row) % kLine == 0;
  });
}

void blur_strip(const Strip& strip) {
  const bool stream = strip.bypass_caches && rows_start_on_lines(strip.out);
  const GroupBlur<kRowsAtOnce> whole_groups(strip, stream);
  const GroupBlur<2> pairs(strip, stream);
  const std::size_t rows = strip.out.size();
  std::size_t row = 0;
  for (; row + kRowsAtOnce <= rows; row += kRowsAtOnce)
    whole_groups.blur_group(&strip.in[row], &strip.out[row]);
  for (; row + 2 <= rows; row += 2) pairs.blur_group(&strip.in[row], &strip.out[row]);
  if (row < rows) {
    // A last odd row goes as a pair, both of whose outputs add the same three rows.
    const std::array in{strip.in[row], strip.in[row + 1], strip.in[row + 2], strip.in[row]};
    const std::array out{strip.out[row], strip.out[row]};
    pairs.blur_group(in.data(), out.data());
  }
  if (stream) hwy::FlushStream();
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
