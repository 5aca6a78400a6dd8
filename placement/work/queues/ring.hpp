// First-in, first-out queues of items, in slots that the caller owns.
#pragma once

#include <algorithm>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"
#include "placement/work/queues/queue_setup.hpp"
#include "placement/work/support/shared.hpp"

namespace numagauge {

// For one thread.
class PrivateRing {
 public:
  explicit PrivateRing(std::span<Item> slots) : slots_(slots) {}

  std::size_t length() const { return length_; }
  bool is_full() const { return length_ == slots_.size(); }

  void push(Item item) {
    if (is_full()) throw Error("a work item was queued twice at once");
    slot(length_) = item;
    ++length_;
  }

  std::optional<Item> pop() {
    if (length_ == 0) return std::nullopt;
    const Item item = slot(0);
    --length_;
    ++head_;
    // Starting over when empty keeps a short queue in a few warm lines.
    if (length_ == 0 || head_ == slots_.size()) head_ = 0;
    return item;
  }

  // Moves the newest `count` items to the end of `into`, the oldest of them first.
  void take_newest(std::size_t count, std::vector<Item>& into) {
    for (std::size_t place = length_ - count; place < length_; ++place) into.push_back(slot(place));
    length_ -= count;
  }

 private:
  Item& slot(std::size_t place) {
    const std::size_t index = head_ + place;
    return slots_[index < slots_.size() ? index : index - slots_.size()];
  }

  std::span<Item> slots_;
  std::size_t head_ = 0;
  std::size_t length_ = 0;
};

// For many threads, under a spin lock.
//
// Idle cores and thieves poll a copy of the length, which has a cache line to itself. The copy
// stops at the largest length that any of them tells apart. While the queue is longer than that,
// the copy is never written, and polling it costs nothing.
//
// Memory order: the lock orders the items and all that was written before their push. The copy is
// only a hint, and every decision that it prompts is checked again under the lock.
class Ring {
 public:
  explicit Ring(std::span<Item> slots, std::size_t longest_shown = 1)
      : longest_shown_(std::max<std::size_t>(longest_shown, 1)), items_(slots) {}

  // The length, or `longest_shown` if that is less.
  std::size_t shown_length() const { return shown_length_.load(std::memory_order_relaxed); }

  void push(std::span<const Item> items) {
    const std::scoped_lock guard(lock_);
    for (const Item item : items) items_.push(item);
    show_length();
  }
  void push(Item item) { push({&item, 1}); }

  std::optional<Item> pop() {
    // When many idle cores race for one item, the losers leave without ever holding the lock.
    Backoff backoff;
    while (shown_length() > 0) {
      const std::unique_lock guard(lock_, std::try_to_lock);
      if (guard) {
        const std::optional<Item> item = items_.pop();
        show_length();
        return item;
      }
      backoff.wait();
    }
    return std::nullopt;
  }

  // Takes the newest `amount(length)` items, which the owners would have reached last.
  template <typename Amount>
  void steal(const Amount& amount, std::vector<Item>& stolen) {
    stolen.clear();
    if (amount(shown_length()) == 0) return;
    const std::scoped_lock guard(lock_);
    items_.take_newest(amount(items_.length()), stolen);
    show_length();
  }

 private:
  void show_length() {
    const std::size_t length = std::min(items_.length(), longest_shown_);
    if (length != shown_length()) shown_length_.store(length, std::memory_order_relaxed);
  }

  alignas(kLineGap) Shared<std::size_t> shown_length_;
  std::size_t longest_shown_;
  alignas(kLineGap) SharedLock lock_;
  PrivateRing items_;
};

}  // namespace numagauge
