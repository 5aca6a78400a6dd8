// A schedule's side for known work, which it hands out in ranges of items.
//
// A dealer keeps two copies of its state, and passes use them in turn. On entering a pass, each
// thread restores its share of the copy that is not in use. So a pass needs no serial preparation
// and no barrier, the items of a thread that wakes late are already there for others to take, and a
// pass that an exception cut short leaves no trace.
//
// Memory order: the Team's join and fork lie between the restoring of a copy and its use, and they
// also order the items' own data from pass to pass. Items of one pass do not depend on each other.
// So a dealer only has to give each item to one thread, and relaxed operations do for that.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "placement/work/queues/queue_memory.hpp"

namespace numagauge {

// As with Queues, each call is made by the thread that it names, and none waits.
class Dealer {
 public:
  static constexpr int kCopies = 2;

  explicit Dealer(const QueueSetup& setup)
      : seats_(setup.seats),
        own_items_(setup.own_items),
        memory_(setup.mapping),
        raid_counts_(setup),
        turns_(setup.seats.size()) {}
  Dealer(const Dealer&) = delete;
  Dealer& operator=(const Dealer&) = delete;
  virtual ~Dealer() = default;

  // Once, after construction.
  void prepare_first_pass() {
    for (int thread = 0; thread < threads(); ++thread) restore(thread, 0);
  }

  // Every thread calls this once in each pass, before `next`.
  void enter_pass(int thread) {
    Turn& turn = turns_[thread];
    std::swap(turn.copy_in_use, turn.spare_copy);
    restore(thread, turn.spare_copy);
  }
  // The thread's next items. An empty range means that it should ask again, and no range at all
  // that its part of the pass is over.
  std::optional<Units> next(int thread) { return deal(thread, turns_[thread].copy_in_use); }

  // Since construction. No thread may be working.
  Raids raids() const { return raid_counts_.sum(); }

 protected:
  // Puts the thread's share of a copy into the state in which a pass starts.
  virtual void restore(int thread, int copy) = 0;
  virtual std::optional<Units> deal(int thread, int copy) = 0;

  int threads() const { return static_cast<int>(seats_.size()); }
  int cluster_of(int thread) const { return seats_[thread].cluster; }

  Seating seats_;
  std::vector<Units> own_items_;
  QueueMemory memory_;
  RaidCounts raid_counts_;

 private:
  struct alignas(kLineGap) Turn {
    int copy_in_use = 1;
    int spare_copy = 0;
  };
  std::vector<Turn> turns_;
};

// Gives each thread one range, the same in every pass: the items of the thread `shift` before it.
class FixedDealer : public Dealer {
 public:
  FixedDealer(const QueueSetup& setup, int shift)
      : Dealer(setup), shift_(shift), hands_(threads()) {}

 private:
  struct alignas(kLineGap) Hand {
    std::array<bool, kCopies> dealt{};
  };

  void restore(int thread, int copy) override { hands_[thread].dealt[copy] = false; }

  std::optional<Units> deal(int thread, int copy) override {
    bool& dealt = hands_[thread].dealt[copy];
    if (dealt) return std::nullopt;
    dealt = true;
    return own_items_[(thread + threads() - shift_) % threads()];
  }

  int shift_;
  std::vector<Hand> hands_;
};

// For Schedule::make_dealer.
template <typename Kind, auto... kOptions>
std::unique_ptr<Dealer> new_dealer(const QueueSetup& setup) {
  auto dealer = std::make_unique<Kind>(setup, kOptions...);
  dealer->prepare_first_pass();
  return dealer;
}

}  // namespace numagauge
