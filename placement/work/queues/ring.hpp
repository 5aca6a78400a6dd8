#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "base/waiting.hpp"

namespace numagauge {

using Item = std::uint32_t;

// A first-in, first-out queue under a spin lock, whose length can be polled without it.
class alignas(kLineGap) Ring {
 public:
  explicit Ring(std::span<Item> slots) : slots_(slots) {}

  std::size_t length() const { return length_.load(std::memory_order_relaxed); }

  void push(std::span<const Item> items) {
    const std::scoped_lock guard(lock_);
    std::size_t count = length();
    if (count + items.size() > slots_.size()) throw Error("a work item was queued twice at once");
    for (const Item item : items) slots_[wrapped(head_ + count++)] = item;
    length_.store(count, std::memory_order_relaxed);
  }
  void push(Item item) { push({&item, 1}); }

  std::optional<Item> pop() {
    if (length() == 0) return std::nullopt;
    const std::scoped_lock guard(lock_);
    const std::size_t count = length();
    if (count == 0) return std::nullopt;
    const Item item = slots_[head_];
    // Starting over when empty keeps a short queue in a few warm lines.
    head_ = count == 1 ? 0 : wrapped(head_ + 1);
    length_.store(count - 1, std::memory_order_relaxed);
    return item;
  }

  // Takes the newest `amount(length)` items, which the owners would have reached last.
  template <typename Amount>
  void steal(const Amount& amount, std::vector<Item>& loot) {
    loot.clear();
    if (amount(length()) == 0) return;
    const std::scoped_lock guard(lock_);
    const std::size_t count = length();
    const std::size_t left = count - amount(count);
    for (std::size_t index = left; index < count; ++index)
      loot.push_back(slots_[wrapped(head_ + index)]);
    length_.store(left, std::memory_order_relaxed);
  }

 private:
  std::size_t wrapped(std::size_t index) const {
    return index < slots_.size() ? index : index - slots_.size();
  }

  std::span<Item> slots_;
  std::size_t head_ = 0;
  std::atomic<std::size_t> length_{0};
  SpinLock lock_;
};

}  // namespace numagauge
