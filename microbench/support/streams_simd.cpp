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

// With ordinary stores to memory, vectors of half a line beat those of a whole one by 5% on Zen 4.
template <Stores How>
using Words = hn::CappedTag<std::uint64_t, kStreamLine / (How == Stores::ordinary ? 16 : 8)>;
template <Stores How>
using Vector = hn::Vec<Words<How>>;

constexpr std::size_t streams_of(Operation operation, Stores stores) {
  // For read and copy from memory. Four beat two on Zen 3 with AVX2; with AVX-512, two match
  // likwid-bench on Zen 5.
  constexpr std::size_t kMemoryStreams = HWY_TARGET == HWY_AVX3 ? 2 : 4;
  if (stores == Stores::in_cache) return 2;
  // With ordinary stores, more streams gain nothing on Zen 4 and 5. Prefetching by hand would gain
  // 5% on Zen 5, but lose 20% on Zen 4.
  if (stores == Stores::ordinary) return 1;
  // Non-temporal stores need no prefetcher, and four arrays are streams enough.
  if (operation == Operation::write || operation == Operation::add_three) return 1;
  return arrays_of(operation) <= 2 ? kMemoryStreams : 2;
}

template <Stores How>
HWY_INLINE Vector<How> load(const std::byte* address) {
  return hn::Load(Words<How>(), reinterpret_cast<const std::uint64_t*>(address));
}

// What the operation reads, or is to write, at this offset.
template <Operation Kind, Stores How>
HWY_INLINE Vector<How> value_at(const Arrays& arrays, Bytes at, std::uint64_t stamp) {
  const Words<How> words;
  const hn::RebindToFloat<Words<How>> doubles;
  if constexpr (Kind == Operation::read) {
    return load<How>(arrays[0] + at);
  } else if constexpr (Kind == Operation::write) {
    return hn::Set(words, stamp);
  } else if constexpr (Kind == Operation::copy) {
    return load<How>(arrays[1] + at);
  } else if constexpr (Kind == Operation::triad) {
    return hn::BitCast(words, hn::MulAdd(hn::BitCast(doubles, load<How>(arrays[2] + at)),
                                         hn::Set(doubles, kTriadFactor),
                                         hn::BitCast(doubles, load<How>(arrays[1] + at))));
  } else if constexpr (Kind == Operation::add) {
    return hn::Add(load<How>(arrays[1] + at), load<How>(arrays[2] + at));
  } else {
    return hn::Add(hn::Add(load<How>(arrays[1] + at), load<How>(arrays[2] + at)),
                   load<How>(arrays[3] + at));
  }
}

// A whole line at a time, so that write-combining buffers leave full. Returns `sum` with what a
// read has loaded.
template <Operation Kind, Stores How>
HWY_INLINE Vector<How> move_line(const Arrays& arrays, Bytes line, std::uint64_t stamp,
                                 Vector<How> sum) {
  const Words<How> words;
  if constexpr (Kind != Operation::read && How == Stores::ordinary) {
    [[maybe_unused]] const std::uint64_t fetched =
        *reinterpret_cast<const volatile std::uint64_t*>(arrays[0] + line);
  }
#pragma GCC unroll 8
  for (Bytes lane = 0; lane < kStreamLine; lane += 8 * hn::Lanes(words)) {
    const Vector<How> value = value_at<Kind, How>(arrays, line + lane, stamp);
    [[maybe_unused]] auto* target = reinterpret_cast<std::uint64_t*>(arrays[0] + line + lane);
    if constexpr (Kind == Operation::read) {
      sum = hn::Add(sum, value);
    } else if constexpr (How == Stores::non_temporal) {
      hn::Stream(value, words, target);
    } else {
      hn::Store(value, words, target);
    }
  }
  return sum;
}

template <Operation Kind, Stores How>
std::uint64_t move_in_order(const Run& run, std::uint64_t stamp) {
  constexpr std::size_t kStreams = streams_of(Kind, How);
  const Words<How> words;
  // A copy stays in registers, whereas any store might have changed the caller's.
  const Arrays arrays = run.arrays;
  const Bytes length = run.bytes / kStreams;
  Vector<How> sum = hn::Zero(words);
  for (Bytes line = 0; line < length; line += kStreamLine) {
    Vector<How> partial = hn::Zero(words);
#pragma GCC unroll 8
    for (std::size_t stream = 0; stream < kStreams; ++stream)
      partial = move_line<Kind, How>(arrays, stream * length + line, stamp, partial);
    sum = hn::Add(sum, partial);
  }
  return hn::GetLane(hn::SumOfLanes(words, sum));
}

template <Operation Kind, Stores How>
std::uint64_t move_scattered(const Run& run, const ScatteredLines lines, std::uint64_t stamp) {
  const Words<How> words;
  const Arrays arrays = run.arrays;
  Vector<How> sum = hn::Zero(words);
  Bytes sum_of_offsets = 0;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    const Bytes line = lines[index];
    sum = move_line<Kind, How>(arrays, line, stamp, sum);
    sum_of_offsets += line;
  }
  if constexpr (Kind != Operation::read) return 0;
  // A line's words add up to those of the run's first line, plus its offset in steps.
  return hn::GetLane(hn::SumOfLanes(words, sum)) - sum_of_offsets * kStreamWordStep;
}

// Without `lines`, it moves the whole run.
template <Operation Kind, Stores How>
std::uint64_t move_as(const Run& run, const ScatteredLines* lines, std::uint64_t stamp) {
  const std::uint64_t sum = lines == nullptr ? move_in_order<Kind, How>(run, stamp)
                                             : move_scattered<Kind, How>(run, *lines, stamp);
  if constexpr (Kind != Operation::read && How == Stores::non_temporal) hwy::FlushStream();
  return sum;
}

template <Stores How>
std::uint64_t move_with(Operation operation, const Run& run, const ScatteredLines* lines,
                        std::uint64_t stamp) {
  using enum Operation;
  switch (operation) {
    case read:
      return move_as<read, How>(run, lines, stamp);
    case write:
      return move_as<write, How>(run, lines, stamp);
    case copy:
      return move_as<copy, How>(run, lines, stamp);
    case triad:
      return move_as<triad, How>(run, lines, stamp);
    case add:
      return move_as<add, How>(run, lines, stamp);
    case add_three:
      break;
  }
  return move_as<add_three, How>(run, lines, stamp);
}

std::uint64_t move_lines(Operation operation, const Run& run, const ScatteredLines* lines,
                         Stores stores, std::uint64_t stamp) {
  if (stores == Stores::in_cache) return move_with<Stores::in_cache>(operation, run, lines, stamp);
  if (stores == Stores::ordinary) return move_with<Stores::ordinary>(operation, run, lines, stamp);
  return move_with<Stores::non_temporal>(operation, run, lines, stamp);
}

}  // namespace
}  // namespace numagauge::microbench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace numagauge::microbench {

HWY_EXPORT(move_lines);

std::uint64_t run_stream(Operation operation, const Run& run, Stores stores, std::uint64_t stamp) {
  return HWY_DYNAMIC_DISPATCH(move_lines)(operation, run, nullptr, stores, stamp);
}

std::uint64_t run_scattered(Operation operation, const Run& run, const ScatteredLines& lines,
                            Stores stores, std::uint64_t stamp) {
  return HWY_DYNAMIC_DISPATCH(move_lines)(operation, run, &lines, stores, stamp);
}

}  // namespace numagauge::microbench
#endif
