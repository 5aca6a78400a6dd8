// Known work that waits: one range of items for each thread of a group, which is called its lane.
//
// A lane is a single word on a cache line of its own. Its thread takes from the front and others
// from the back, each with one compare-and-swap. So a thread that nobody helps runs neighbouring
// items in order, and touches no line but its own. A FlagTree tells which lanes hold items.
//
// Memory order: relaxed, as dealer.hpp explains. Each claim is an atomic change of one word, so no
// two claims overlap. A claim that is based on an old reading succeeds only if the lane holds that
// very range again, and then the claim is right.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "placement/work/queues/flag_tree.hpp"
#include "placement/work/queues/queue_memory.hpp"

namespace numagauge {

class Lanes {
 public:
  // For the threads of these parts, which follow each other. Lanes count from 0 within the group,
  // and lie in `memory`, which must outlive them.
  Lanes(const QueueSetup& setup, std::span<const Part> parts, QueueMemory& memory);

  std::size_t size() const { return lanes_.size(); }
  // Gives the lane its thread's own items. Once all lanes have them, a pass can start.
  void restore(std::size_t lane);

  std::size_t length(std::size_t lane) const {
    return unpack(lanes_[lane]->range.load(std::memory_order_relaxed)).size();
  }
  // These two are hints: a lane may be empty by the time that the caller takes from it.
  std::optional<std::size_t> filled_near(std::size_t lane) const { return filled_.find_near(lane); }
  template <typename Action>
  void for_each_filled(const Action& action) const {
    filled_.for_each_raised(action);
  }

  enum class End { front, back };
  // Takes `amount(length)` items, at least 1 and at most all, or none from an empty lane.
  template <typename Amount>
  Units take(std::size_t lane, End end, const Amount& amount) {
    Shared<std::uint64_t>& range = lanes_[lane]->range;
    std::uint64_t seen = range.load(std::memory_order_relaxed);
    while (true) {
      const Units waiting = unpack(seen);
      if (waiting.size() == 0) return {};
      const Cut parts = cut(waiting, end, amount(waiting.size()));
      const bool won = range.compare_exchange(seen, pack(parts.left), std::memory_order_relaxed);
      if (!won) continue;
      if (parts.left.size() == 0) filled_.toggle(lane);
      return parts.taken;
    }
  }

  // The lane must be empty, and no other thread may be filling it.
  void fill(std::size_t lane, Units items);

 private:
  struct alignas(kLineGap) Lane {
    Shared<std::uint64_t> range;
    Units own_items;
  };
  struct Cut {
    Units taken;
    Units left;
  };

  static constexpr int kItemBits = 32;
  static std::uint64_t pack(Units items) { return items.end << kItemBits | items.begin; }
  static Units unpack(std::uint64_t word) { return {static_cast<Item>(word), word >> kItemBits}; }

  static Cut cut(Units items, End end, std::size_t count) {
    count = std::clamp<std::size_t>(count, 1, items.size());
    if (end == End::front) {
      const std::size_t border = items.begin + count;
      return {.taken = {items.begin, border}, .left = {border, items.end}};
    }
    const std::size_t border = items.end - count;
    return {.taken = {border, items.end}, .left = {items.begin, border}};
  }

  std::vector<Lane*> lanes_;
  FlagTree filled_;
};

}  // namespace numagauge
