// A core's bandwidth is its misses in flight over their latency. A hardware prefetcher follows one
// stream only so far ahead, and starts anew on each page, so a run goes as several streams at once.
#include "microbench/support/streams.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "microbench/support/streams_simd.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace numagauge::microbench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr Bytes kLine = 64;
// For read and copy from memory. Four beat two on Zen 3 with AVX2; with AVX-512, two match
// likwid-bench on Zen 5.
constexpr std::size_t kMemoryStreams = HWY_TARGET == HWY_AVX3 ? 2 : 4;

template <Operation Kind, bool Bypass, std::size_t Streams>
std::uint64_t stream_as(const Run& run, std::uint64_t stamp) {
  const hn::CappedTag<std::uint64_t, kLine / 8> d;
  const hn::RebindToFloat<decltype(d)> df;
  auto* a = reinterpret_cast<std::uint64_t*>(run.arrays[0]);
  const auto* b = reinterpret_cast<const std::uint64_t*>(run.arrays[1]);
  const auto* c = reinterpret_cast<const std::uint64_t*>(run.arrays[2]);
  const std::size_t length = run.bytes / 8 / Streams;
  auto sum = hn::Zero(d);
  for (std::size_t line = 0; line < length; line += kLine / 8) {
    auto partial = hn::Zero(d);
#pragma GCC unroll 8
    for (std::size_t stream = 0; stream < Streams; ++stream) {
      // A whole line at a time, so that write-combining buffers leave full.
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLine / 8; lane += hn::Lanes(d)) {
        const std::size_t at = stream * length + line + lane;
        auto value = hn::Set(d, stamp);
        if constexpr (Kind == Operation::copy) value = hn::Load(d, b + at);
        if constexpr (Kind == Operation::triad) {
          value = hn::BitCast(
              d, hn::MulAdd(hn::BitCast(df, hn::Load(d, c + at)), hn::Set(df, kTriadFactor),
                            hn::BitCast(df, hn::Load(d, b + at))));
        }
        if constexpr (Kind == Operation::read) {
          partial = hn::Add(partial, hn::Load(d, a + at));
        } else if constexpr (Bypass) {
          hn::Stream(value, d, a + at);
        } else {
          hn::Store(value, d, a + at);
        }
      }
    }
    sum = hn::Add(sum, partial);
  }
  if constexpr (Bypass) hwy::FlushStream();
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

std::uint64_t stream(Operation operation, const Run& run, bool bypass_caches, std::uint64_t stamp) {
  using enum Operation;
  switch (operation) {
    case read:
      if (bypass_caches) return stream_as<read, false, kMemoryStreams>(run, stamp);
      return stream_as<read, false, 2>(run, stamp);
    case write:
      return bypass_caches ? stream_as<write, true, 1>(run, stamp)
                           : stream_as<write, false, 2>(run, stamp);
    case copy:
      return bypass_caches ? stream_as<copy, true, kMemoryStreams>(run, stamp)
                           : stream_as<copy, false, 2>(run, stamp);
    case triad:
      break;
  }
  return bypass_caches ? stream_as<triad, true, 2>(run, stamp)
                       : stream_as<triad, false, 2>(run, stamp);
}

}  // namespace
}  // namespace numagauge::microbench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::microbench {

HWY_EXPORT(stream);
std::uint64_t run_stream(Operation operation, const Run& run, bool bypass_caches,
                         std::uint64_t stamp) {
  return HWY_DYNAMIC_DISPATCH(stream)(operation, run, bypass_caches, stamp);
}

}  // namespace numagauge::microbench
#endif
