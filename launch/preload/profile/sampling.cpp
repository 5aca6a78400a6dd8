#include "launch/preload/profile/sampling.hpp"

#include <linux/mempolicy.h>

#include <algorithm>
#include <bit>

#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/next_touch/threads.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/watches.hpp"

namespace numagauge::preload {
namespace {

// With fewer strata, the borders between the threads' parts could not be told from sharing.
constexpr std::size_t kStrataPerThread = 4;
constexpr std::size_t kLeastStrata = 16;
constexpr std::size_t kMostStrata = 1024;
constexpr Bytes kLeastStratum = 4 * kPage;
// A window lasts for this many visits to each sampled page, so that it sees who shares one.
constexpr int kVisitsPerPage = 2;
// After so many rounds the sample moves on by a page. Arming a page hides it from the kernel's
// balancer, so a fixed sample would be left behind where that moves the rest.
constexpr std::uint32_t kRoundsPerPage = 6;
// Arming a part of a huge page leaves it mapped as small ones. The TLB has room for those of a
// block up to this size. In a larger one the huge pages are armed whole.
constexpr Bytes kLargestSplitBlock = 16 * kMiB;
// The memory outside the blocks is sampled in one of so many rounds, if there is this much of it.
constexpr std::uint32_t kRoundsPerRest = 4;
constexpr Bytes kLeastRest = 4 * kMiB;

// What the round that is being built has found so far.
struct Draft {
  Time moment{};
  std::size_t strata = 0;  // for each block
  Address armed_until = 0;
  Watch* last_watch = nullptr;
  std::uint64_t code_checksum = 0;

  ledger::Site* rest_site = nullptr;  // null unless the rest is sampled
  Bytes rest_stratum = 0;
  Bytes rest_size = 0;
  Bytes resident_rest = 0;
};

constinit Draft draft;
constinit std::uint32_t rounds_of_uses = 0;
constinit Time rest_last_chosen{};

Address round_down(Address address, Bytes step) { return address / step * step; }

Span overlap_of(Span first, Span second) {
  return {std::max(first.begin, second.begin), std::min(first.end, second.end)};
}

Span whole_pages_in(Span span) {
  return {round_down(span.begin + kPage - 1, kPage), round_down(span.end, kPage)};
}

Span huge_pages_around(Span span) {
  return {round_down(span.begin, kHugePage), round_down(span.end + kHugePage - 1, kHugePage)};
}

bool is_armed_in_huge_pages(const Block& block) {
  return block.may_have_huge_pages && block.span.size() > kLargestSplitBlock;
}

Bytes stratum_of(const Block& block) {
  const Bytes least = is_armed_in_huge_pages(block) ? kHugePage : kLeastStratum;
  return std::max(least, std::bit_floor(block.span.size() / draft.strata));
}

int quota_of(const Block& block, Bytes stratum) {
  return kVisitsPerPage * static_cast<int>(block.span.size() / stratum + 1);
}

// A mapping that the program may read, and perhaps write. Nothing else is ever armed.
struct Armable {
  Span span;
  int protection = 0;

  // Two blocks may lie in one huge page, which is armed only once.
  void arm(Span wanted, Bytes chunk_size) const {
    const Span region = overlap_of(wanted, {std::max(span.begin, draft.armed_until), span.end});
    if (region.is_empty()) return;
    add_region(region, protection, chunk_size);
    draft.armed_until = region.end;
  }
};

// The place varies from stratum to stratum, so that no stride of the program's falls in with it.
Address sampled_page_of(Span stratum, const Block& block) {
  const std::uint64_t step = scatter(stratum.begin) + block.rounds / kRoundsPerPage;
  return stratum.begin + step % (stratum.size() / kPage) * kPage;
}

// Arming less than a huge page would deny the program that page, and so change its placement.
void arm_untouched(Span run, const Watch& watch, const Armable& mapping) {
  if (run.is_empty()) return;
  if (watch.block.may_have_huge_pages) {
    mapping.arm(huge_pages_around(run), std::max(kHugePage, watch.stratum));
  } else {
    mapping.arm(run, watch.stratum);
  }
}

struct Residency {
  Bytes resident = 0;
  Bytes untouched = 0;
};

Residency arm_strata(const Watch& watch, const Armable& mapping) {
  const Block& block = watch.block;
  const Span pages = whole_pages_in(overlap_of(block.span, mapping.span));
  Residency found;
  Span untouched_run;
  for (Address start = round_down(pages.begin, watch.stratum); start < pages.end;
       start += watch.stratum) {
    const Span stratum = overlap_of({start, start + watch.stratum}, pages);
    if (stratum.is_empty()) continue;
    const Address page = sampled_page_of(stratum, block);
    // A file's page need not be in memory to be used.
    const bool is_in_use =
        own_ledger()->sites[block.site].origin == ledger::Origin::file || is_resident(page);
    if (!is_in_use && block.awaits_first_touch) {
      untouched_run = {untouched_run.is_empty() ? stratum.begin : untouched_run.begin, stratum.end};
      found.untouched += stratum.size();
      continue;
    }
    arm_untouched(untouched_run, watch, mapping);
    untouched_run = {};
    if (is_in_use) found.resident += stratum.size();
    if (!is_in_use || watch.quota == 0) continue;
    const Span sampled = Span::at(page, kPage);
    mapping.arm(is_armed_in_huge_pages(block) ? huge_pages_around(sampled) : sampled, kHugePage);
  }
  arm_untouched(untouched_run, watch, mapping);
  return found;
}

void note_policy(const Block& block, const Armable& mapping) {
  int mode = MPOL_DEFAULT;
  const Span part = overlap_of(block.span, mapping.span);
  call(SYS_get_mempolicy, &mode, nullptr, 0, part.begin + part.size() / 2, MPOL_F_ADDR);
  own_ledger()->sites[block.site].policy = mode & ~MPOL_MODE_FLAGS;
}

// A block may reach over several mappings, and is then met once in each.
void watch_block(Block& block, const Armable& mapping) {
  if (block.has_ended == nullptr) {
    if (!block.is_chosen && !block.awaits_first_touch) return;
    const Bytes stratum = stratum_of(block);
    draft.last_watch = add_watch(block, stratum, block.is_chosen ? quota_of(block, stratum) : 0,
                                 draft.moment - block.last_chosen);
    if (draft.last_watch == nullptr) return;
    block.has_ended = &draft.last_watch->has_ended;
    block.awaits_first_touch = false;
  }
  if (block.has_ended != &draft.last_watch->has_ended) return;
  const Residency found = arm_strata(*draft.last_watch, mapping);
  if (found.untouched > 0) block.awaits_first_touch = true;
  note_policy(block, mapping);
}

// A thread's stack is never armed, and must not thin out the sample.
Span without_stacks(Span gap) {
  for (const Thread& thread : thread_slots()) {
    if (gap.contains(thread.control_block)) gap.begin = thread.control_block + kControlBlockSize;
  }
  return gap;
}

// A stretch of anonymous memory between the blocks is watched like a block.
void watch_gap(Span gap, const Armable& mapping) {
  if (gap.is_empty() || gap.size() < kLeastBlockSize || gap.contains(address_of(&draft))) return;
  gap = without_stacks(gap);
  if (gap.is_empty()) return;
  draft.rest_size += gap.size();
  if (draft.rest_site == nullptr || gap.size() < draft.rest_stratum / 2) return;
  const Block block{
      .span = gap,
      .serial = static_cast<std::uint32_t>(scatter(gap.begin)),
      .site = static_cast<std::uint16_t>(draft.rest_site - own_ledger()->sites.data()),
      .may_have_huge_pages = draft.rest_site->may_have_huge_pages,
      .rounds = draft.rest_site->rounds};
  const Bytes stratum = std::max(draft.rest_stratum, is_armed_in_huge_pages(block) ? kHugePage : 0);
  const Watch* watch =
      add_watch(block, stratum, quota_of(block, stratum), draft.moment - rest_last_chosen);
  if (watch != nullptr) draft.resident_rest += arm_strata(*watch, mapping).resident;
}

void choose_regions(const MemoryMapping& mapping) {
  if (mapping.details.substr(2).starts_with('x'))
    draft.code_checksum = scatter(draft.code_checksum + mapping.span.begin);
  const bool is_writable = mapping.details.starts_with("rw-");
  if (!is_writable && !mapping.details.starts_with("r--")) return;
  const Armable armable{mapping.span, is_writable ? PROT_READ | PROT_WRITE : PROT_READ};
  const bool is_anonymous = mapping.is_large_data();
  Address gap_start = mapping.span.begin;
  for (Block& block : blocks_in(mapping.span)) {
    if (is_anonymous) watch_gap({gap_start, block.span.begin}, armable);
    watch_block(block, armable);
    gap_start = block.span.end;
  }
  if (is_anonymous) watch_gap({gap_start, mapping.span.end}, armable);
}

// A block is the more urgent the longer it has waited, and the larger it is; but not in proportion
// to its size, or one vast array would keep all others from being seen.
double urgency_of(const Block& block) {
  const auto root_of_size =
      static_cast<double>(Bytes{1} << (std::bit_width(block.span.size()) / 2));
  return block.is_chosen
             ? -1
             : root_of_size * static_cast<double>((draft.moment - block.last_chosen).count());
}

void choose_blocks(std::size_t faults) {
  std::size_t planned = 0;
  for (std::size_t chosen = 0; chosen < all_blocks().size() && planned < faults; ++chosen) {
    Block& block = *std::ranges::max_element(all_blocks(), {}, urgency_of);
    block.is_chosen = true;
    planned += quota_of(block, stratum_of(block));
  }
}

// Its size is known from the survey before.
void choose_rest(Bytes size) {
  const bool is_its_turn = all_blocks().empty() || rounds_of_uses % kRoundsPerRest == 1;
  if (!is_its_turn || size < kLeastRest) return;
  draft.rest_site = find_or_add_site({.origin = ledger::Origin::rest}, 0);
  if (draft.rest_site == nullptr) return;
  draft.rest_site->may_have_huge_pages = huge_page_setting() == HugePages::always;
  draft.rest_stratum = std::max(kLeastStratum, std::bit_floor(size / (2 * draft.strata)));
  if (rest_last_chosen == Time{}) rest_last_chosen = draft.moment;
}

void count_round() {
  for (Block& block : all_blocks()) {
    if (!block.is_chosen) continue;
    block.last_chosen = draft.moment;
    ++block.rounds;
    if (block.has_ended != nullptr) ++own_ledger()->sites[block.site].rounds;
  }
  if (draft.rest_site == nullptr) return;
  ++draft.rest_site->rounds;
  draft.rest_site->peak_bytes = std::max(draft.rest_site->peak_bytes, draft.resident_rest);
  rest_last_chosen = draft.moment;
}

constexpr Observer kProfiler{choose_regions, serve_watched_fault, serve_watched_call};

}  // namespace

Obstacle begin_sampling(std::size_t faults) {
  static constinit std::uint64_t recorded_code = 0;
  static constinit Bytes rest_size = 0;
  end_round();
  forget_watches();
  const int threads = count_threads();
  draft = {.moment = now(),
           .strata = std::clamp(kStrataPerThread * threads, kLeastStrata, kMostStrata)};
  for (Block& block : all_blocks()) block.is_chosen = false;
  choose_blocks(faults);
  if (faults > 0) choose_rest(rest_size);
  start_windows(threads);
  const Obstacle obstacle = begin_round({.chunk_size = kHugePage, .observer = &kProfiler});
  if (obstacle) return obstacle;

  count_round();
  if (faults > 0) ++rounds_of_uses;
  rest_size = draft.rest_size;
  if (draft.code_checksum != recorded_code) record_modules();
  recorded_code = draft.code_checksum;
  return {};
}

int count_threads() {
  return static_cast<int>(std::ranges::count_if(
      thread_slots(), [](const Thread& thread) { return thread.use == Thread::Use::watched; }));
}

}  // namespace numagauge::preload
