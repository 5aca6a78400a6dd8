#include "launch/preload/profile/blocks.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "launch/preload/profile/recording.hpp"
#include "launch/preload/support/proc.hpp"

namespace numagauge::preload {
namespace {

constinit std::atomic<bool> is_table_locked{false};
constinit std::array<Block, kMostBlocks> block_table{};
constinit std::size_t block_count = 0;
constinit std::uint32_t last_serial = 0;
// An array that is allocated anew in each step would never have waited long enough to be chosen. So
// each block takes over the wait of the last one that its site has lost.
constinit std::array<Time, std::tuple_size_v<decltype(ledger::Ledger::sites)>> inherited_waits{};
constinit HugePages huge_pages = HugePages::never;

// The blocks' starts once more, hashed into sets that each fill a cache line. No two blocks start
// in the same MiB, so the hash can ignore the lower bits, and small blocks keep hitting few lines.
using StartSet = std::array<std::atomic<Address>, 8>;
alignas(sizeof(StartSet)) constinit std::array<StartSet, kMostBlocks> start_sets{};

StartSet& set_for(Address start) {
  return start_sets[scatter(start / kLeastBlockSize) % start_sets.size()];
}

// An empty place holds 0.
bool replace_in_set(Address start, Address before, Address after) {
  for (std::atomic<Address>& place : set_for(start)) {
    if (place != before) continue;
    place = after;
    return true;
  }
  return false;
}

ledger::Site& site_of(const Block& block) { return own_ledger()->sites[block.site]; }

void end_block(Block& block) {
  replace_in_set(block.span.begin, block.span.begin, 0);
  site_of(block).live_bytes -= block.span.size();
  inherited_waits[block.site] = now() - block.last_chosen;
  if (block.has_ended != nullptr) *block.has_ended = true;
  block.has_ended = nullptr;
}

// What is left of a block without `removed`. Of two pieces, it is the larger.
Span remainder_of(Span block, Span removed) {
  const Span before{block.begin, std::max(block.begin, removed.begin)};
  const Span after{std::min(block.end, removed.end), block.end};
  return before.size() >= after.size() ? before : after;
}

std::uint64_t key_of(const SiteName& name, Bytes size) {
  // An interpreter allocates all of its arrays from the same stack, so their size tells them apart.
  std::uint64_t key = scatter(std::bit_width(size));
  for (const std::uint64_t frame : name.frames) key = scatter(key + frame);
  for (const char letter : name.name) key = scatter(key + letter);
  return key;
}

}  // namespace

BlocksLock::BlocksLock(Patience patience) {
  static constexpr SignalMask kProgramsSignals = ~kOurSignals;
  // The stack may be armed, so the kernel is given thread-local storage to write to.
  static constinit thread_local SignalMask before = 0;
  const SignalMask outer_before = before;
  call(SYS_rt_sigprocmask, SIG_BLOCK, &kProgramsSignals, &before, sizeof(SignalMask));
  mask_before_ = before;
  before = outer_before;
  wait_until([&] {
    is_held_ = !is_table_locked.exchange(true);
    return is_held_ || patience == Patience::only_try;
  });
}

BlocksLock::~BlocksLock() {
  static constinit thread_local SignalMask restored = 0;
  if (is_held_) is_table_locked = false;
  const SignalMask outer_restored = restored;
  restored = mask_before_;
  call(SYS_rt_sigprocmask, SIG_SETMASK, &restored, nullptr, sizeof(SignalMask));
  restored = outer_restored;
}

bool has_block_at(Address start) {
  return std::ranges::any_of(set_for(start), [&](const std::atomic<Address>& place) {
    return place.load(std::memory_order_relaxed) == start;
  });
}

std::span<Block> all_blocks() { return {block_table.data(), block_count}; }

std::span<Block> blocks_in(Span span) {
  if (span.is_empty()) return {};
  const std::span<Block> all = all_blocks();
  return {std::ranges::partition_point(
              all, [&](const Block& block) { return block.span.end <= span.begin; }),
          std::ranges::partition_point(
              all, [&](const Block& block) { return block.span.begin < span.end; })};
}

ledger::Site* find_or_add_site(const SiteName& name, Bytes size) {
  // The sites are large, so their keys are searched in a list of their own.
  static constinit std::array<std::uint64_t, std::tuple_size_v<decltype(ledger::Ledger::sites)>>
      keys{};
  ledger::Ledger& book = *own_ledger();
  const std::uint64_t key = key_of(name, size);
  const std::size_t index =
      std::find(keys.begin(), keys.begin() + book.site_count, key) - keys.begin();
  if (index < book.site_count) return &book.sites[index];
  if (index == keys.size()) {
    book.has_too_many_blocks = true;
    return nullptr;
  }
  keys[index] = key;
  ledger::Site& site = book.sites[index];
  site.origin = name.origin;
  site.size_class = static_cast<int>(std::bit_width(size));
  site.frames = name.frames;
  append_text(site.name, name.name);
  ++book.site_count;
  return &site;
}

Block* add_block(Span span, ledger::Site& site) {
  remove_blocks_in(span);
  const bool has_place =
      block_count < block_table.size() && replace_in_set(span.begin, 0, span.begin);
  if (!has_place) {
    own_ledger()->has_too_many_blocks = true;
    return nullptr;
  }
  const auto place = blocks_in(span).begin();
  ++block_count;
  std::shift_right(place, all_blocks().end(), 1);
  *place = {
      .span = span,
      .serial = ++last_serial,
      .site = static_cast<std::uint16_t>(&site - own_ledger()->sites.data()),
      .may_have_huge_pages = huge_pages == HugePages::always && site.origin != ledger::Origin::file,
      .last_chosen = now()};
  place->last_chosen -= std::exchange(inherited_waits[place->site], Time{});
  site.may_have_huge_pages = place->may_have_huge_pages;
  ++site.blocks;
  site.live_bytes += span.size();
  site.peak_bytes = std::max(site.peak_bytes, site.live_bytes);
  return &*place;
}

void remove_blocks_in(Span span) {
  const std::span<Block> hit = blocks_in(span);
  for (Block& block : hit) {
    end_block(block);
    const Span rest = remainder_of(block.span, span);
    const bool lives_on =
        rest.size() >= kLeastBlockSize && replace_in_set(rest.begin, 0, rest.begin);
    block.span = lives_on ? rest : Span{};
    site_of(block).live_bytes += block.span.size();
  }
  const auto gone =
      std::ranges::remove_if(hit, [](const Block& block) { return block.span.is_empty(); });
  std::shift_left(gone.begin(), all_blocks().end(), std::ssize(gone));
  block_count -= gone.size();
}

void read_huge_page_setting() {
  LineReader file("/sys/kernel/mm/transparent_hugepage/enabled");
  const std::string_view choices = file.next_line();
  if (call(SYS_prctl, PR_GET_THP_DISABLE) > 0) return;
  if (choices.find("[always]") != std::string_view::npos) huge_pages = HugePages::always;
  if (choices.find("[madvise]") != std::string_view::npos) huge_pages = HugePages::on_request;
}

HugePages huge_page_setting() { return huge_pages; }

}  // namespace numagauge::preload
