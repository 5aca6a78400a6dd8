#include "launch/preload/profile/tracking.hpp"

#include <sys/mman.h>
#include <unwind.h>

#include <algorithm>

#include "launch/preload/next_touch/life_cycle.hpp"
#include "launch/preload/next_touch/mover.hpp"
#include "launch/preload/next_touch/next_touch.hpp"
#include "launch/preload/next_touch/rounds.hpp"
#include "launch/preload/profile/budget.hpp"
#include "launch/preload/profile/pacing.hpp"
#include "launch/preload/profile/recording.hpp"
#include "launch/preload/profile/sampling.hpp"
#include "launch/preload/profile/thread_numbers.hpp"
#include "launch/preload/profile/watches.hpp"
#include "launch/preload/support/interpose.hpp"

namespace numagauge::preload {
namespace {

using Frames = decltype(ledger::Site::frames);

// A first touch can be seen only once. So a round begins for the first block of this many sites,
// whatever the budget says; and for any block whose filling takes far longer than a round.
constexpr std::size_t kSitesArmedInDebt = 64;
constexpr Bytes kAlwaysArmedSize = 16 * kMiB;
// A site's later blocks are taken to be filled like these, or like one for each thread.
constexpr int kBlocksWatchedWhenNew = 4;

constinit std::atomic<bool> is_tracking_allowed{false};
constinit std::atomic<bool> has_tracking_begun{false};

struct StackWalk {
  Frames frames{};
  std::size_t count = 0;
};

// Our own frames come first, up to the caller's.
_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* pointer) {
  StackWalk& walk = *static_cast<StackWalk*>(pointer);
  const Address address = _Unwind_GetIP(context);
  if (walk.count > 0 || address == walk.frames[0]) walk.frames[walk.count++] = address;
  return walk.count < walk.frames.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

// A program may allocate a temporary array thousands of times a second, and a walk takes tens of
// microseconds. In debt, a call from the same place at the same depth is taken to have the same
// stack, but only once that has held many times: a row of vectors differs only further out.
Frames callers_frames(const void* caller, Bytes size) {
  constexpr int kRepeatsToTrust = 8;
  struct Remembered {
    std::uint64_t key = 0;
    Frames frames{};
    int repeats = 0;
  };
  static constinit thread_local std::array<Remembered, 8> remembered{};
  StackWalk walk{{address_of(caller)}};
  const std::uint64_t key = scatter(scatter(address_of(caller) + size) + address_of(&walk));
  Remembered& last = remembered[key % remembered.size()];
  const Time start = now();
  const bool is_trusted = last.key == key && last.repeats == kRepeatsToTrust;
  if (is_trusted && size < kAlwaysArmedSize && debt(start) > Time{}) return last.frames;
  if (is_on_own_stack()) _Unwind_Backtrace(add_frame, &walk);
  const bool is_repeat = last.key == key && last.frames == walk.frames;
  last = {key, walk.frames, is_repeat ? std::min(last.repeats + 1, kRepeatsToTrust) : 0};
  // The thread may have lost its CPU meanwhile, so no more is charged than a deep walk takes.
  constexpr int kCallsPerDeepWalk = 16;
  spend(std::min<Time>(now() - start, kCallsPerDeepWalk * cost_of_call()));
  return walk.frames;
}

enum class Arming { not_wanted, if_affordable, always };

Arming arming_for(const Block& block) {
  if (!block.awaits_first_touch) return Arming::not_wanted;
  const bool is_early_site =
      block.site < kSitesArmedInDebt && own_ledger()->sites[block.site].blocks == 1;
  return is_early_site || block.span.size() >= kAlwaysArmedSize ? Arming::always
                                                                : Arming::if_affordable;
}

bool arm(Arming arming, Bytes size) {
  if (arming == Arming::not_wanted) return false;
  const bool is_affordable = debt(now()) <= Time{};
  if (arming == Arming::if_affordable && !is_affordable) return false;
  return arm_new_blocks(is_affordable || size >= kAlwaysArmedSize);
}

// The kernel joins the pieces of a mapping again only if they were cut after its first page fault.
// Otherwise the program's later mremap would fail, so this causes one, and takes it back. The
// mapping is new, and so holds zeros that no other thread knows of.
void keep_in_one_piece(Span span) {
  const Address last_page = (span.end - 1) / kPage * kPage;
  if (is_resident(last_page)) return;
  *reinterpret_cast<volatile char*>(last_page) = 0;
  call(SYS_madvise, span.begin, span.size(), MADV_DONTNEED);
}

// The caller holds the blocks' lock.
Block* enter_block(Span span, const SiteName& name) {
  if (!open_ledger()) return nullptr;
  ledger::Site* site = find_or_add_site(name, span.size());
  Block* block = site == nullptr ? nullptr : add_block(span, *site);
  if (block == nullptr) return nullptr;
  const std::uint64_t watched_blocks = std::max(kBlocksWatchedWhenNew, count_threads());
  block->awaits_first_touch = name.origin != ledger::Origin::file && site->blocks <= watched_blocks;
  if (block->awaits_first_touch && name.origin == ledger::Origin::mapping) keep_in_one_piece(span);
  return block;
}

}  // namespace

void allow_tracking() { is_tracking_allowed = true; }

bool start_tracking() {
  if (!is_tracking_allowed) return false;
  const bool had_begun = has_tracking_begun.exchange(true);
  if (!had_begun) {
    const KeepErrno keep_errno;
    start_next_touch();
    watch_callers_signals();
    if (!obstacle_to_start()) open_budget();
  }
  record_final_obstacle();
  return is_tracking();
}

bool is_tracking() { return is_budget_open() && !final_obstacle() && is_next_touch_process(); }

void track_allocation(Span span, ledger::Origin origin, const void* caller, std::string_view name) {
  if (!start_tracking()) return;
  const KeepErrno keep_errno;
  const SiteName site{
      origin, origin == ledger::Origin::file ? Frames{} : callers_frames(caller, span.size()),
      name};
  Arming arming = Arming::not_wanted;
  bool is_new_site = false;
  {
    const BlocksLock lock(BlocksLock::Patience::wait);
    const Block* block = enter_block(span, site);
    if (block == nullptr) return;
    arming = arming_for(*block);
    is_new_site = own_ledger()->sites[block->site].blocks == 1;
  }
  const bool is_armed = arm(arming, span.size());
  if (is_armed || !is_new_site) return;
  // The site may lie in a library that no round has seen yet.
  const BlocksLock lock(BlocksLock::Patience::wait);
  record_modules();
}

void track_variable(Span span, std::string_view name) {
  if (!start_tracking()) return;
  const BlocksLock lock(BlocksLock::Patience::wait);
  enter_block(span, {ledger::Origin::variable, {span.begin}, name});
}

void track_free(Address start) {
  if (!is_tracking()) return;
  const BlocksLock lock(BlocksLock::Patience::wait);
  const std::span<Block> found = blocks_in(Span::at(start, 1));
  if (!found.empty()) remove_blocks_in(found.front().span);
}

void track_move(Span from, Span to) {
  if (!is_tracking()) return;
  const BlocksLock lock(BlocksLock::Patience::wait);
  const std::span<Block> found = blocks_in(from);
  if (found.empty()) return;
  ledger::Site& site = own_ledger()->sites[found.front().site];
  remove_blocks_in(from);
  if (to.size() >= kLeastBlockSize) add_block(to, site);
}

void track_release(Span span) {
  if (!is_tracking()) return;
  const BlocksLock lock(BlocksLock::Patience::wait);
  remove_blocks_in(span);
}

// The call has opened the memory, so a block that is still untouched is armed again.
void track_huge_page_advice(Span span, bool wants_them) {
  if (!is_tracking()) return;
  const KeepErrno keep_errno;
  Arming arming = Arming::not_wanted;
  {
    const BlocksLock lock(BlocksLock::Patience::wait);
    for (Block& block : blocks_in(span)) {
      block.may_have_huge_pages = wants_them && huge_page_setting() != HugePages::never;
      own_ledger()->sites[block.site].may_have_huge_pages = block.may_have_huge_pages;
      arming = std::max(arming, arming_for(block));
    }
  }
  arm(arming, span.size());
}

}  // namespace numagauge::preload
