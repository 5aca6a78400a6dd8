// The program's large blocks of memory that are alive, each with the site that it came from.
//
// The table only says what is worth sampling, and what a sample belongs to. Whether memory may be
// armed is decided from the process's mappings, so a stale entry can do no harm.
#pragma once

#include <atomic>
#include <span>
#include <string_view>

#include "launch/preload/next_touch/signals.hpp"
#include "launch/preload/profile/ledger.hpp"

namespace numagauge::preload {

inline constexpr Bytes kLeastBlockSize = kMiB;
inline constexpr std::size_t kMostBlocks = 4096;

struct Block {
  Span span;
  std::uint32_t serial = 0;
  std::uint16_t site = 0;
  bool may_have_huge_pages = false;
  bool awaits_first_touch = false;
  bool is_chosen = false;    // the next round is to watch its uses
  std::uint32_t rounds = 0;  // that have done so
  Time last_chosen{};        // or else when it, or the block that it replaces, was allocated
  // Set as the block ends, for the round that watches it. Null if there is none.
  std::atomic<bool>* has_ended = nullptr;
};

// All but has_block_at need this lock. It keeps the program's handlers out, which may call mmap.
// Our own handlers must only try for it, since they may have interrupted its holder.
class BlocksLock {
 public:
  enum class Patience { wait, only_try };
  explicit BlocksLock(Patience patience);
  BlocksLock(const BlocksLock&) = delete;
  BlocksLock& operator=(const BlocksLock&) = delete;
  ~BlocksLock();

  explicit operator bool() const { return is_held_; }

 private:
  bool is_held_ = false;
  SignalMask mask_before_ = 0;
};

// It takes a few loads, since every call of free asks it.
bool has_block_at(Address start);

// In rising order, without overlaps.
std::span<Block> all_blocks();
std::span<Block> blocks_in(Span span);

struct SiteName {
  ledger::Origin origin = ledger::Origin::heap;
  decltype(ledger::Site::frames) frames{};
  std::string_view name;
};
// Both give null if their table is full. The ledger must be open.
ledger::Site* find_or_add_site(const SiteName& name, Bytes size);
Block* add_block(Span span, ledger::Site& site);
// A block that loses only its start or its end lives on.
void remove_blocks_in(Span span);

// The kernel's setting for this process, as it was at start-up.
enum class HugePages { never, on_request, always };
void read_huge_page_setting();
HugePages huge_page_setting();

}  // namespace numagauge::preload
