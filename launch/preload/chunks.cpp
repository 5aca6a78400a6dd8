// The armed memory: inaccessible chunks, each opened and moved by its next user. It runs in signal
// handlers, so it uses no allocator, and of libc nothing.
#include <linux/mempolicy.h>
#include <sys/mman.h>

#include <algorithm>

#include "launch/preload/preload.hpp"

namespace numagauge::preload {

std::atomic<Phase> phase{Phase::idle};
Tally tally;

namespace {

constexpr Address kPage = 4096;
constexpr Address kHugePage = 2 << 20;
constexpr std::size_t kMostChunks = 1 << 22;

// `closed` is 0, the content of fresh memory.
enum State : char { closed, opening, opened };

struct Region {
  Span span;
  Address chunk;  // chunks start at multiples of it, as huge pages do
  std::size_t first_state;

  std::size_t index_of(Address address) const { return address / chunk - span.begin / chunk; }
  std::size_t chunks() const { return index_of(span.end - 1) + 1; }
  Span extent(std::size_t first, std::size_t end) const {
    const Address base = span.begin / chunk * chunk;
    return {std::max(span.begin, base + first * chunk), std::min(span.end, base + end * chunk)};
  }
};

std::array<Region, 4096> regions;
std::size_t region_count = 0;
std::array<std::atomic<State>, kMostChunks> states;
std::atomic<long> closed_chunks{0};

// Too large for a program's alternate signal stack.
struct Batch {
  std::atomic<bool> in_use;
  std::array<Address, 512> pages;
  std::array<int, 512> nodes;
  std::array<int, 512> status;
};
std::array<Batch, 256> batches;

void add_region(Span span) {
  if (span.end > span.begin && region_count < regions.size())
    regions[region_count++] = {span, 0, 0};
}

void move_batch(Batch& batch, Span span, int node, bool split_huge_pages) {
  std::size_t count = 0;
  for (Address page = span.begin; page < span.end; page += kPage) batch.pages[count++] = page;
  if (call(SYS_move_pages, 0, count, batch.pages.data(), nullptr, batch.status.data(), 0) < 0)
    return;
  std::size_t away = 0;
  for (std::size_t index = 0; index < count; ++index) {
    if (batch.status[index] < 0 || batch.status[index] == node) continue;
    batch.nodes[away] = node;
    batch.pages[away++] = batch.pages[index];
  }
  if (away == 0) return;
  // Advice on a part of a huge page splits it; whole, it would move for each of its chunks.
  constexpr int kAdviseCold = 20;
  if (split_huge_pages) call(SYS_madvise, span.begin, kPage, kAdviseCold);
  for (int attempt = 0;
       attempt < 3 && call(SYS_move_pages, 0, away, batch.pages.data(), batch.nodes.data(),
                           batch.status.data(), MPOL_MF_MOVE) > 0;
       ++attempt) {
  }
  // A huge page that has moved may still answer EBUSY.
  const auto arrived = [&] {
    return static_cast<std::size_t>(
        std::count(batch.status.begin(), batch.status.begin() + away, node));
  };
  if (arrived() < away)
    call(SYS_move_pages, 0, away, batch.pages.data(), nullptr, batch.status.data(), 0);
  tally.moved += arrived() * kPage;
}

void move_here(Span span, bool split_huge_pages) {
  unsigned cpu = 0;
  unsigned node = 0;
  call(SYS_getcpu, &cpu, &node, nullptr);
  std::size_t slot = cpu;
  while (batches[slot % batches.size()].in_use.exchange(true)) ++slot;
  Batch& batch = batches[slot % batches.size()];
  for (Address at = span.begin; at < span.end; at += kHugePage)
    move_batch(batch, {at, std::min(span.end, at + kHugePage)}, static_cast<int>(node),
               split_huge_pages);
  batch.in_use = false;
  tally.touched += span.end - span.begin;
}

// Only a chunk that is still closed is ever made accessible, so whatever the program has since done
// to the others stays as it is. Without `move`, neighbours open in one call.
void open_chunks(const Region& region, std::size_t first, std::size_t end, bool move) {
  for (std::size_t index = first; index < end;) {
    std::size_t next = index;
    for (State seen = closed;
         next < end && (next == index || !move) &&
         states[region.first_state + next].compare_exchange_strong(seen, opening);)
      ++next;
    if (next == index) {
      while (states[region.first_state + index] != opened) call(SYS_sched_yield);
      ++index;
      continue;
    }
    // Open first: Linux 6.1 does not move an inaccessible page.
    const Span span = region.extent(index, next);
    call(SYS_mprotect, span.begin, span.end - span.begin, PROT_READ | PROT_WRITE);
    if (move) move_here(span, region.chunk < kHugePage);
    closed_chunks -= static_cast<long>(next - index);
    for (; index < next; ++index) states[region.first_state + index] = opened;
  }
}

bool has_regions() { return phase == Phase::armed || phase == Phase::done; }

}  // namespace

void note_regions() {
  region_count = 0;
  if (for_each_anonymous(add_region)) return;
  region_count = 0;
  tally.ended_by = "it has asynchronous I/O, which would fail on armed memory";
}

void spare(Span span) {
  span = {span.begin / kPage * kPage, (span.end + kPage - 1) / kPage * kPage};
  for (std::size_t index = 0, count = region_count; index < count && span.begin < span.end;
       ++index) {
    Span& own = regions[index].span;
    if (span.end <= own.begin || span.begin >= own.end) continue;
    add_region({span.end, own.end});
    own.end = std::max(own.begin, span.begin);
  }
}

void spare_stack_below(Address top) {
  for (std::size_t index = 0; index < region_count; ++index) {
    if (top >= regions[index].span.begin && top < regions[index].span.end)
      spare({regions[index].span.begin, top});
  }
}

void protect_regions() {
  region_count = std::remove_if(regions.begin(), regions.begin() + region_count,
                                [](const Region& r) { return r.span.begin == r.span.end; }) -
                 regions.begin();
  Address all = 0;
  for (std::size_t index = 0; index < region_count; ++index)
    all += regions[index].span.end - regions[index].span.begin;
  // Open and closed chunks in turn must stay well within vm.max_map_count.
  Address least_chunk = 256 << 10;
  while (all / least_chunk > 24000) least_chunk *= 2;
  std::size_t chunks = 0;
  for (std::size_t index = 0; index < region_count; ++index) {
    Region& region = regions[index];
    const Address size = region.span.end - region.span.begin;
    // Large regions keep their huge pages, at the price of one at each border between nodes.
    region.chunk = std::max(least_chunk, size >= 64 * kHugePage ? kHugePage : 0);
    region.first_state = chunks;
    chunks += region.chunks();
    if (call(SYS_mprotect, region.span.begin, size, PROT_NONE) == 0) tally.armed += size;
  }
  closed_chunks = static_cast<long>(chunks);
  phase = Phase::armed;
  if (chunks == 0) disarm(nullptr);
}

void open_span(Span span, bool move) {
  if (!has_regions() || span.begin >= span.end) return;
  for (std::size_t index = 0; index < region_count; ++index) {
    const Region& region = regions[index];
    if (span.end <= region.span.begin || span.begin >= region.span.end) continue;
    open_chunks(region, region.index_of(std::max(span.begin, region.span.begin)),
                region.index_of(std::min(span.end, region.span.end) - 1) + 1, move);
  }
  if (closed_chunks == 0 && phase == Phase::armed) disarm(nullptr);
}

void open_region_at(Address address) {
  for (std::size_t index = 0; has_regions() && index < region_count; ++index) {
    if (address >= regions[index].span.begin && address < regions[index].span.end)
      open_span({regions[index].span.begin, address + 1}, false);
  }
}

bool was_armed(Address address) {
  return has_regions() &&
         std::any_of(regions.begin(), regions.begin() + region_count, [&](const Region& r) {
           return address >= r.span.begin && address < r.span.end;
         });
}

// Every caller waits until all is open, because its system call goes ahead on return.
void disarm(const char* why, long system_call) {
  for (Phase seen = phase; seen == Phase::arming || !phase.compare_exchange_weak(seen, Phase::done);
       seen = phase)
    call(SYS_sched_yield);
  const char* none = nullptr;
  if (intercepting != 0 && tally.ended_by.compare_exchange_strong(none, why))
    tally.ending_call = system_call;
  open_span({0, ~Address{0}}, false);
  intercepting = 0;
}

}  // namespace numagauge::preload
