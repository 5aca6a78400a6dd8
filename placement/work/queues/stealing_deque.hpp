// Chase and Lev's lock-free deque. Its owner pushes and pops at the bottom, and thieves take from
// the top. It never grows, since it has a slot for every item.
//
// Memory order: a push fills its slot and then releases `bottom_`, which a thief acquires, so the
// thief sees the slot and the item's data. The one race is for the last item. The owner lowers
// `bottom_` and then reads `top_`, while a thief reads `top_` and then `bottom_`. With release and
// acquire alone, both could read the old values and take that item. These four operations are
// therefore sequentially consistent (STLR and LDAR on AArch64, which never pass each other), so at
// least one side sees the other, and a compare-and-swap on `top_` decides. The usual fences would
// do too, but ThreadSanitizer cannot follow them.
#pragma once

#include <algorithm>
#include <atomic>
#include <optional>
#include <span>

#include "base/error.hpp"
#include "placement/work/queues/queue_setup.hpp"
#include "placement/work/support/shared.hpp"

namespace numagauge {

class alignas(kLineGap) StealingDeque {
 public:
  explicit StealingDeque(std::span<Item> slots) : slots_(slots) {}

  // Only a hint, except that the owner never sees less than there is.
  std::size_t length() const {
    const Index top = top_.load(std::memory_order_relaxed);
    const Index bottom = bottom_.load(std::memory_order_relaxed);
    return std::max<Index>(bottom - top, 0);
  }

  // For the owner.
  void push(Item item) {
    // Acquiring `top_` puts a thief's reading of a slot before the slot's reuse.
    const Index top = top_.load(std::memory_order_acquire);
    const Index bottom = bottom_.load(std::memory_order_relaxed);
    if (bottom - top >= std::ssize(slots_)) throw Error("a work item was queued twice at once");
    slot(bottom).store(item, std::memory_order_relaxed);
    bottom_.store(bottom + 1, std::memory_order_release);
  }

  // For the owner.
  std::optional<Item> pop() {
    if (length() == 0) return std::nullopt;
    const Index last = bottom_.load(std::memory_order_relaxed) - 1;
    bottom_.store(last, std::memory_order_seq_cst);
    Index top = top_.load(std::memory_order_seq_cst);
    const Item item = slot(last).load(std::memory_order_relaxed);
    if (top < last) return item;

    bool won = false;
    if (top == last) won = top_.compare_exchange(top, last + 1, std::memory_order_seq_cst);
    // Whoever took the last item, the deque is empty now.
    bottom_.store(last + 1, std::memory_order_release);
    if (!won) return std::nullopt;
    return item;
  }

  // For any other thread. It gives nothing if it loses a race.
  std::optional<Item> steal() {
    Index top = top_.load(std::memory_order_seq_cst);
    const Index bottom = bottom_.load(std::memory_order_seq_cst);
    if (top >= bottom) return std::nullopt;
    const Item item = slot(top).load(std::memory_order_relaxed);
    const bool won = top_.compare_exchange(top, top + 1, std::memory_order_seq_cst);
    if (!won) return std::nullopt;
    return item;
  }

 private:
  using Index = std::int64_t;

  // A thief that is about to lose its race may read a slot while the owner reuses it.
  std::atomic_ref<Item> slot(Index index) const {
    return std::atomic_ref(slots_[static_cast<std::size_t>(index) % slots_.size()]);
  }

  std::span<Item> slots_;
  Shared<Index> top_;
  Shared<Index> bottom_;
};

}  // namespace numagauge
