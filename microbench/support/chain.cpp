#include "microbench/support/chain.hpp"

#include <algorithm>
#include <numeric>

#include "base/random.hpp"
#include "microbench/support/eviction.hpp"
#include "placement/pages/kernel.hpp"

namespace numagauge::microbench {
namespace {

// A group has a line for each lap.
constexpr std::uint64_t kLaps = 4;
// The first-level TLB of a server's core has at least this many entries.
constexpr Bytes kPagesPerWindow = 64;
constexpr Bytes kAscendingPiece = 2 * kMiB;

// An ascending chain's link is the index of the next link, so that strides can be as short as it.
using Index = std::uint32_t;

std::vector<std::uint64_t> shuffled_numbers(std::uint64_t first, std::uint64_t count) {
  std::vector<std::uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  Random(mix(first) + count).shuffle(numbers);
  return numbers;
}

}  // namespace

Chain::Chain(std::span<std::byte> memory, Bytes line, Bytes stride)
    : memory_(memory),
      line_(line),
      stride_(stride),
      groups_(memory.size() / line / kLaps),
      groups_per_window_(kPagesPerWindow * base_page_size() / line / kLaps) {
  if (stride != kShuffled) return;
  const std::uint64_t whole_windows = groups_ / groups_per_window_;
  window_order_ = shuffled_numbers(0, whole_windows);
  // A shorter window comes last, so that a number of loads tells which window they end in.
  if (groups_ % groups_per_window_ != 0) window_order_.push_back(whole_windows);
}

std::uint64_t Chain::links() const {
  if (stride_ == kShuffled) return groups_ * kLaps;
  const std::uint64_t laps = stride_ / link_spacing();
  return laps * (memory_.size() / stride_);
}

std::size_t Chain::pieces() const {
  return stride_ == kShuffled ? window_order_.size() : divide_up(memory_.size(), kAscendingPiece);
}

void Chain::link_piece(std::size_t piece) const {
  if (stride_ == kShuffled) {
    link_window(piece);
  } else {
    const Bytes begin = piece * kAscendingPiece;
    link_ascending(begin, std::min<Bytes>(begin + kAscendingPiece, memory_.size()));
  }
}

// Every lap has the same order, so a group comes back after exactly one lap, and no line is visited
// while its prefetched neighbour is still cached.
std::vector<std::uint64_t> Chain::groups_of(std::size_t place) const {
  const std::uint64_t first = window_order_[place] * groups_per_window_;
  return shuffled_numbers(first, std::min(groups_per_window_, groups_ - first));
}

Bytes Chain::line_offset(std::uint64_t group, std::uint64_t lap) const {
  return (group * kLaps + (mix(group) + lap) % kLaps) * line_;
}

// The links are worked out first and then written in ascending order, which is several times as
// fast as writing them in the order of the cycle.
void Chain::link_window(std::size_t place) const {
  const std::vector<std::uint64_t> groups = groups_of(place);
  const bool ends_lap = place + 1 == window_order_.size();
  const std::uint64_t next_windows_first = groups_of(ends_lap ? 0 : place + 1).front();
  const Bytes start = window_order_[place] * groups_per_window_ * kLaps * line_;

  std::vector<Bytes> targets(groups.size() * kLaps);
  for (std::size_t visit = 0; visit < groups.size(); ++visit) {
    const bool ends_window = visit + 1 == groups.size();
    const std::uint64_t next_group = ends_window ? next_windows_first : groups[visit + 1];
    for (std::uint64_t lap = 0; lap < kLaps; ++lap) {
      const std::uint64_t next_lap = ends_window && ends_lap ? lap + 1 : lap;
      targets[(line_offset(groups[visit], lap) - start) / line_] =
          line_offset(next_group, next_lap);
    }
  }
  const std::span<std::byte> window = memory_.subspan(start, targets.size() * line_);
  for (std::size_t line = 0; line < targets.size(); ++line)
    *reinterpret_cast<std::byte**>(&window[line * line_]) = &memory_[targets[line]];
  evict(window);
}

void Chain::link_ascending(Bytes begin, Bytes end) const {
  auto* indices = reinterpret_cast<Index*>(memory_.data());
  const Bytes chain_end = memory_.size() / stride_ * stride_;
  const Bytes spacing = link_spacing();
  for (Bytes offset = round_up(begin, spacing); offset < std::min(end, chain_end);
       offset += spacing) {
    const bool ends_lap = offset + stride_ >= chain_end;
    const Bytes next = ends_lap ? (offset + spacing) % stride_ : offset + stride_;
    indices[offset / sizeof(Index)] = static_cast<Index>(next / sizeof(Index));
  }
  evict(memory_.subspan(begin, end - begin));
}

Bytes Chain::offset_after(std::uint64_t loads) const {
  const std::uint64_t link = loads % links();
  if (stride_ != kShuffled) {
    const std::uint64_t per_lap = memory_.size() / stride_;
    return link % per_lap * stride_ + link / per_lap * link_spacing();
  }
  const std::uint64_t in_lap = link % groups_;
  const std::uint64_t group = groups_of(in_lap / groups_per_window_)[in_lap % groups_per_window_];
  return line_offset(group, link / groups_);
}

// The loads are volatile, so that the compiler keeps each one.
Bytes Chain::walk(Bytes offset, std::uint64_t loads) const {
  if (stride_ != kShuffled) {
    const auto* indices = reinterpret_cast<const volatile Index*>(memory_.data());
    std::uint64_t index = offset / sizeof(Index);
#pragma GCC unroll 8
    for (std::uint64_t load = 0; load < loads; ++load) index = indices[index];
    return index * sizeof(Index);
  }
  std::byte* address = memory_.data() + offset;
#pragma GCC unroll 8
  for (std::uint64_t load = 0; load < loads; ++load)
    address = *reinterpret_cast<std::byte* volatile*>(address);
  return address - memory_.data();
}

// The walkers outnumber the registers, and fetching one from the first-level cache adds a
// nanosecond to its miss.
void walk_together(std::span<std::byte*> walkers, std::uint64_t loads) {
  for (std::uint64_t load = 0; load < loads; ++load) {
#pragma GCC unroll 4
    for (std::byte*& walker : walkers) walker = *reinterpret_cast<std::byte* volatile*>(walker);
  }
}

}  // namespace numagauge::microbench
