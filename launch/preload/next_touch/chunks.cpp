#include "launch/preload/next_touch/chunks.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <span>

#include "launch/preload/next_touch/mover.hpp"

namespace numagauge::preload {
namespace {

// A larger region gets larger chunks, so that a vast reservation is surveyed in bounded time.
constexpr std::size_t kMostChunksInRegion = 32768;
// A sample of this size tells a share to within about 4%.
constexpr std::size_t kSampleSize = 128;
// A sample of single pages breaks up at most this many huge pages.
constexpr std::size_t kMostSplitPages = 32;

enum class ChunkState : char { open, closed, changing };

struct Region {
  Span span;
  int protection = 0;
  Bytes own_chunk_size = 0;
  Bytes chunk_size = 0;  // chunks start at multiples of it, as huge pages do
  std::size_t first_state = 0;

  std::size_t index_of(Address address) const {
    return address / chunk_size - span.begin / chunk_size;
  }
  std::size_t chunk_count() const { return index_of(span.end - 1) + 1; }
  // The chunks from `first` up to, and without, `end`.
  Span extent(std::size_t first, std::size_t end) const {
    const Address base = span.begin / chunk_size * chunk_size;
    return {std::max(span.begin, base + first * chunk_size),
            std::min(span.end, base + end * chunk_size)};
  }
  std::atomic<ChunkState>& state(std::size_t index) const;
};

// What does not fit into these tables is not armed.
constinit std::array<Region, 2 * kMostThreads> region_table{};
constinit std::size_t region_count = 0;
constinit std::array<std::atomic<ChunkState>, 1 << 20> states{};
constinit std::atomic<Bytes> closed_size{0};

std::atomic<ChunkState>& Region::state(std::size_t index) const {
  return states[first_state + index];
}

std::span<Region> regions() { return {region_table.data(), region_count}; }

// The regions are sorted while any chunk is closed.
std::span<Region> regions_in(Span span) {
  if (closed_size == 0 || span.is_empty()) return {};
  const std::span<Region> all = regions();
  const auto first = std::ranges::partition_point(
      all, [&](const Region& region) { return region.span.end <= span.begin; });
  const auto end = std::ranges::partition_point(
      all, [&](const Region& region) { return region.span.begin < span.end; });
  return {first, end};
}

void drop_empty_regions_and_sort() {
  const auto dropped = std::ranges::remove_if(
      regions(), [](const Region& region) { return region.span.is_empty(); });
  region_count -= dropped.size();
  std::ranges::sort(regions(), {}, [](const Region& region) { return region.span.begin; });
}

// Arming what has never been touched would gain nothing, and would cost the program its huge pages.
bool is_in_use(Span chunk) {
  static constinit std::array<unsigned char, kHugePage / kPage> residency{};
  const Bytes size = std::min(chunk.size(), kHugePage);
  if (call(SYS_mincore, chunk.begin, size, residency.data()) != 0) return false;
  return std::any_of(residency.begin(), residency.begin() + size / kPage,
                     [](unsigned char flags) { return (flags & 1) != 0; });
}

Bytes chunk_size_for(const Region& region, const ChunkPlan& plan) {
  if (region.own_chunk_size != 0) return region.own_chunk_size;
  Bytes size = plan.chunk_size;
  if (region.span.size() >= plan.huge_pages_from) size = std::max(size, kHugePage);
  while (region.span.size() / size > kMostChunksInRegion) size *= 2;
  return size;
}

// Cuts the regions into chunks, and marks those in use as closed. Returns how many it marked.
std::size_t mark_chunks(const ChunkPlan& plan) {
  drop_empty_regions_and_sort();
  std::size_t next_state = 0;
  std::size_t marked = 0;
  for (std::size_t number = 0; number < region_count; ++number) {
    Region& region = region_table[number];
    region.chunk_size = chunk_size_for(region, plan);
    region.first_state = next_state;
    next_state += region.chunk_count();
    if (next_state > states.size()) {
      region_count = number;
      break;
    }
    for (std::size_t index = 0; index < region.chunk_count(); ++index) {
      const bool closes = marked < plan.most_chunks && (region.own_chunk_size != 0 ||
                                                        is_in_use(region.extent(index, index + 1)));
      region.state(index) = closes ? ChunkState::closed : ChunkState::open;
      if (closes) ++marked;
    }
  }
  return marked;
}

// Neighbours close in one call. A chunk for which that fails stays marked, which does no harm.
Bytes protect_marked_chunks(const Region& region) {
  Bytes size = 0;
  std::size_t first = 0;
  while (first < region.chunk_count()) {
    std::size_t end = first;
    while (end < region.chunk_count() && region.state(end) == ChunkState::closed) ++end;
    if (end > first) {
      const Span run = region.extent(first, end);
      call(SYS_mprotect, run.begin, run.size(), PROT_NONE);
      size += run.size();
    }
    first = end + 1;
  }
  return size;
}

// False if the chunk is open. Chunks are claimed in rising order, so waiting cannot deadlock.
bool claim(const Region& region, std::size_t index) {
  ChunkState found = ChunkState::closed;
  wait_until([&] {
    found = ChunkState::closed;
    region.state(index).compare_exchange_strong(found, ChunkState::changing);
    return found != ChunkState::changing;
  });
  return found == ChunkState::closed;
}

// Only a closed chunk is ever made accessible, so whatever the program has since done to the others
// stays as it is.
void open_claimed(const Region& region, std::size_t first, std::size_t end) {
  const Span run = region.extent(first, end);
  call(SYS_mprotect, run.begin, run.size(), region.protection);
  for (std::size_t index = first; index < end; ++index) region.state(index) = ChunkState::open;
  closed_size -= run.size();
}

void open_chunks(const Region& region, std::size_t first, std::size_t end) {
  while (first < end) {
    std::size_t run_end = first;
    while (run_end < end && claim(region, run_end)) ++run_end;
    if (run_end > first) open_claimed(region, first, run_end);
    first = run_end + 1;
  }
}

struct ChunkRange {
  std::size_t first;
  std::size_t end;
};

ChunkRange chunks_in(const Region& region, Span span) {
  return {region.index_of(std::max(span.begin, region.span.begin)),
          region.index_of(std::min(span.end, region.span.end) - 1) + 1};
}

class Sample {
 public:
  void clear() { count_ = 0; }
  void add(Span span) {
    if (count_ < spans_.size()) spans_[count_++] = span;
  }
  // One page from each of `count` equal stretches. Its place in the stretch varies, so that the
  // sample does not keep hitting the borders between threads.
  void add_pages_of(Span chunk, std::size_t count) {
    constexpr std::size_t kScatter = 37;  // any number that is prime to the powers of two
    const std::size_t stretch = std::max<std::size_t>(1, chunk.size() / kPage / count);
    for (Address start = chunk.begin; start + stretch * kPage <= chunk.end;
         start += stretch * kPage) {
      const std::size_t offset = (count_ + 1) * kScatter % stretch;
      add(Span::at(start + offset * kPage, kPage));
    }
  }
  std::span<const Span> spans() const { return {spans_.data(), count_}; }

 private:
  std::array<Span, 2 * kSampleSize> spans_{};
  std::size_t count_ = 0;
};

}  // namespace

void forget_regions() { region_count = 0; }

void add_region(Span span, int protection, Bytes own_chunk_size) {
  if (span.is_empty() || region_count == region_table.size()) return;
  region_table[region_count++] = {span, protection, own_chunk_size};
}

void spare(Span span) {
  if (span.is_empty()) return;
  span.begin = span.begin / kPage * kPage;
  span.end = (std::min(span.end, UINTPTR_MAX - kPage) + kPage - 1) / kPage * kPage;
  for (Region& region : regions()) {
    if (!region.span.overlaps(span)) continue;
    add_region({span.end, region.span.end}, region.protection, region.own_chunk_size);
    region.span.end = std::max(region.span.begin, span.begin);
  }
}

void spare_stack_below(Address top) {
  for (const Region& region : regions()) {
    if (region.span.contains(top)) spare({region.span.begin, top});
  }
}

// While the memory stays the same, so does the sample, and no further huge pages are broken up.
void reduce_to_sample(SampleUnit unit) {
  static constinit Sample sample;
  const std::size_t in_use = mark_chunks({kHugePage, kHugePage, states.size()});
  const std::size_t wanted =
      std::min(in_use, unit == SampleUnit::page ? kMostSplitPages : kSampleSize);
  sample.clear();
  std::size_t seen = 0;
  std::size_t taken = 0;
  for (const Region& region : regions()) {
    for (std::size_t index = 0; index < region.chunk_count(); ++index) {
      if (region.state(index) != ChunkState::closed) continue;
      ++seen;
      const std::size_t due = (seen * wanted + in_use / 2) / in_use;
      if (due == taken) continue;
      ++taken;
      const Span chunk = region.extent(index, index + 1);
      if (unit == SampleUnit::page) {
        sample.add_pages_of(chunk, kSampleSize / wanted);
      } else {
        sample.add(chunk);
      }
    }
  }
  forget_regions();
  for (const Span& span : sample.spans()) add_region(span);
}

Bytes close_chunks(const ChunkPlan& plan) {
  mark_chunks(plan);
  Bytes size = 0;
  for (const Region& region : regions()) size += protect_marked_chunks(region);
  closed_size = size;
  return size;
}

std::optional<Span> open_chunk_at(Address address) {
  for (const Region& region : regions_in(Span::at(address, 1))) {
    const std::size_t index = region.index_of(address);
    const bool is_ours = claim(region, index);
    if (is_ours) {
      open_claimed(region, index, index + 1);
      return region.extent(index, index + 1);
    }
  }
  return std::nullopt;
}

void open_span(Span span) {
  for (const Region& region : regions_in(span)) {
    const ChunkRange range = chunks_in(region, span);
    open_chunks(region, range.first, range.end);
  }
}

std::optional<Address> first_closed_in(Span span) {
  for (const Region& region : regions_in(span)) {
    const ChunkRange range = chunks_in(region, span);
    for (std::size_t index = range.first; index < range.end; ++index) {
      if (region.state(index) == ChunkState::closed)
        return std::max(span.begin, region.extent(index, index + 1).begin);
    }
  }
  return std::nullopt;
}

Bytes closed_bytes() { return closed_size; }

std::optional<AjarChunk> set_ajar(Address address, int protection) {
  for (const Region& region : regions_in(Span::at(address, 1))) {
    const std::size_t index = region.index_of(address);
    const bool is_ours = claim(region, index);
    if (!is_ours) break;
    const AjarChunk chunk{region.extent(index, index + 1), protection & region.protection};
    call(SYS_mprotect, chunk.span.begin, chunk.span.size(), chunk.protection);
    region.state(index) = ChunkState::closed;
    return chunk;
  }
  return std::nullopt;
}

}  // namespace numagauge::preload
