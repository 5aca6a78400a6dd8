#include "launch/preload/profile/watches.hpp"

#include <algorithm>
#include <cerrno>
#include <new>

#include "launch/preload/next_touch/chunks.hpp"
#include "launch/preload/next_touch/dispatch.hpp"
#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/profile/budget.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/thread_numbers.hpp"
#include "launch/preload/support/settings.hpp"

namespace numagauge::preload {
namespace {

// Bits of the processor's error code for a page fault.
constexpr greg_t kFaultWrites = 0x2;
constexpr greg_t kFaultExecutes = 0x10;

// `a[i] += x` reads first, so a page is opened for reading only, and its write faults anew. After
// so many writes in a window, no more are needed to know that the block is written.
constexpr int kWritesToKnow = 4;
// Faults that are no visits may make a window this many times as costly, but no more.
constexpr int kMostFaultsPerVisit = 3;
// No thread goes through more memory than this. It bounds the estimate for a block that is used at
// random, where a visit is to one cache line and not to a page.
constexpr double kMostBytesPerNanosecond = 10;

constinit std::array<Watch, 2 * kMostBlocks> watch_table{};
constinit std::size_t watch_count = 0;
constinit std::uint32_t window_number = 0;
constinit Time window_start{};
constinit int window_threads = 1;

std::span<Watch> watches() { return {watch_table.data(), watch_count}; }

// Null also for a block that the program has freed.
Watch* watch_at(Address address) {
  const auto found = std::ranges::partition_point(
      watches(), [&](const Watch& watch) { return watch.block.span.end <= address; });
  const bool is_there = found != watches().end() && found->block.span.contains(address);
  return is_there && !found->has_ended ? &*found : nullptr;
}

ledger::Site& site_of(const Watch& watch) { return own_ledger()->sites[watch.block.site]; }

// The visits themselves are counted as they come. This adds what the window has missed.
void settle_traffic(Watch& watch) {
  const bool was_settled = watch.is_settled.exchange(true);
  if (was_settled || watch.quota == 0) return;
  const auto window = static_cast<double>((now() - window_start).count() + 1);
  const auto period = static_cast<double>(watch.stands_for.count());
  const double seen = static_cast<double>(watch.stratum) * watch.visits;
  const double all =
      std::min(seen * period / window, period * window_threads * kMostBytesPerNanosecond);
  if (all > seen) site_of(watch).traffic += static_cast<std::uint64_t>(all - seen);
}

// One thread's way through one block.
struct Trail {
  std::uint32_t window = 0;
  const Watch* watch = nullptr;
  // The starts of the chunks that it has last visited, the latest first. A stencil keeps coming
  // back to a few, which must not count as new visits.
  std::array<Address, 3> chunks{};
  ledger::Touch* last_use = nullptr;
};

Trail& trail_in(const Watch& watch) {
  // A loop that uses more arrays than this at once gets fewer visits counted.
  static constinit thread_local std::array<Trail, 32> trails{};
  Trail& trail = trails[(&watch - watch_table.data()) % trails.size()];
  if (trail.window != window_number || trail.watch != &watch) trail = {window_number, &watch};
  return trail;
}

// The page's node, or an error number. The page must be accessible.
int ask_for_node(Address page) {
  int status = -ENOENT;
  call(SYS_move_pages, 0, 1, &page, nullptr, &status, 0);
  return status;
}

struct Access {
  Address address = 0;
  bool is_write = false;
  bool is_to_new_page = false;  // the page has no memory yet
  int page_node = ledger::kUnknownNode;
};

// `was_resident` is from before the page was opened to other threads. A page that has only been
// read is resident, but is the kernel's page of zeros.
Access describe_access(const Watch& watch, Address address, bool is_write, bool was_resident) {
  const int status = ask_for_node(address / kPage * kPage);
  const bool is_file = site_of(watch).origin == ledger::Origin::file;
  return {address, is_write, !is_file && (!was_resident || status == -EFAULT),
          std::max<int>(status, ledger::kUnknownNode)};
}

ledger::Touch* record(const Watch& watch, const Access& access) {
  unsigned node = 0;
  call(SYS_getcpu, nullptr, &node, nullptr);
  return record_touch({.address = access.address,
                       .offset = access.address - watch.block.span.begin,
                       .block_size = watch.block.span.size(),
                       .block = watch.block.serial,
                       .round = window_number,
                       .site = watch.block.site,
                       .thread = callers_number(),
                       .thread_node = static_cast<std::int16_t>(settings().home_of_node[node]),
                       .page_node = static_cast<std::int16_t>(access.page_node),
                       .is_write = access.is_write},
                      access.is_to_new_page);
}

// After the window, each page would only be found by whoever is ahead.
bool is_window_open(const Watch& watch) { return watch.visits < watch.quota; }

ledger::Touch* count_visit(Watch& watch, const Access& access) {
  ++watch.visits;
  site_of(watch).traffic += watch.stratum;
  return record(watch, access);
}

void end_window(Watch& watch) {
  settle_traffic(watch);
  // The rest of a new block must stay armed. Its sampled pages then open as they are touched.
  if (!watch.block.awaits_first_touch) open_span(watch.block.span);
}

void follow_visit(Watch& watch, const Access& access, Span chunk) {
  Trail& trail = trail_in(watch);
  if (access.is_write) ++watch.writes;
  if (std::ranges::count(trail.chunks, chunk.begin) > 0) {
    const bool completes_last_use = access.is_write && trail.chunks[0] == chunk.begin;
    if (completes_last_use && trail.last_use != nullptr) trail.last_use->is_write = true;
    return;
  }
  trail.last_use = count_visit(watch, access);
  if (trail.chunks[0] != 0) set_ajar(trail.chunks[0], PROT_NONE);
  std::shift_right(trail.chunks.begin(), trail.chunks.end(), 1);
  trail.chunks[0] = chunk.begin;
}

// False if the chunk has no more to tell in this round.
bool observe_fault(Watch& watch, const Access& access, Span chunk) {
  if (access.is_to_new_page) {
    if (access.is_write) record(watch, access);
    return !access.is_write;
  }
  // Any larger chunk was armed for its first touch, and would be costly to close again.
  const bool is_sampled_page =
      chunk.size() <= (watch.block.may_have_huge_pages ? kHugePage : kPage);
  if (!is_sampled_page || !is_window_open(watch)) return false;
  follow_visit(watch, access, chunk);
  const int faults = ++watch.faults;
  if (is_window_open(watch) && faults < kMostFaultsPerVisit * watch.quota) return true;
  end_window(watch);
  return false;
}

bool call_fills_its_buffer() {
  constexpr auto kReadingCalls =
      std::to_array<long>({SYS_read, SYS_pread64, SYS_readv, SYS_preadv, SYS_preadv2, SYS_recvfrom,
                           SYS_recvmsg, SYS_getrandom, SYS_process_vm_readv});
  return std::ranges::count(kReadingCalls, this_thread->call.number) > 0;
}

}  // namespace

bool is_resident(Address page) {
  unsigned char flags = 0;
  call(SYS_mincore, page, kPage, &flags);
  return (flags & 1) != 0;
}

void forget_watches() {
  std::ranges::for_each(watches(), settle_traffic);
  for (Block& block : all_blocks()) block.has_ended = nullptr;
  watch_count = 0;
  ++window_number;
}

Watch* add_watch(const Block& block, Bytes stratum, int quota, Time stands_for) {
  if (watch_count == watch_table.size()) return nullptr;
  return new (&watch_table[watch_count++]) Watch{block, stratum, quota, stands_for};
}

void start_windows(int threads) {
  window_start = now();
  window_threads = threads;
}

bool serve_watched_fault(Address address) {
  const Time start = now();
  const greg_t error_code = interrupted_context->uc_mcontext.gregs[REG_ERR];
  if ((error_code & kFaultExecutes) != 0) return false;
  const bool is_write = (error_code & kFaultWrites) != 0;
  Watch* const watch = watch_at(address);
  const bool was_resident = is_resident(address / kPage * kPage);
  const bool awaits_write = watch != nullptr && (watch->writes < kWritesToKnow || !was_resident);
  const auto chunk =
      set_ajar(address, is_write || !awaits_write ? PROT_READ | PROT_WRITE : PROT_READ);
  if (!chunk) return false;
  if (is_write && (chunk->protection & PROT_WRITE) == 0) return false;

  const bool has_more_to_tell =
      watch != nullptr &&
      observe_fault(*watch, describe_access(*watch, address, is_write, was_resident), chunk->span);
  if (!has_more_to_tell) open_span(chunk->span);
  spend_on_fault(now() - start);
  return true;
}

void serve_watched_call(Address address) {
  const Time start = now();
  const bool was_resident = is_resident(address / kPage * kPage);
  open_span(Span::at(address, 1));
  Watch* const watch = watch_at(address);
  if (watch == nullptr) return;
  const Access access = describe_access(*watch, address, call_fills_its_buffer(), was_resident);
  if (access.is_to_new_page && access.is_write) record(*watch, access);
  if (!access.is_to_new_page && is_window_open(*watch)) count_visit(*watch, access);
  spend_on_fault(now() - start);
}

}  // namespace numagauge::preload
