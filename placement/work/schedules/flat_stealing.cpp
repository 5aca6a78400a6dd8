// Classic work stealing, which knows nothing of clusters: a core keeps what it finds, and an idle
// one takes half of a random victim's items. It is the baseline that the thesis's schedule has to
// beat, so it takes no lock.
#include <algorithm>

#include "base/random.hpp"
#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/lanes.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/queues/stealing_deque.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

std::size_t half_of(std::size_t length) { return divide_up(length, 2); }

// A long lane gives its thread a few items at a time, and the last ones singly.
std::size_t own_claim(std::size_t length) { return std::max<std::size_t>(1, length / 6); }

// Each thread's own source of random victims.
class VictimDice {
 public:
  explicit VictimDice(const QueueSetup& setup) {
    for (std::size_t thread = 0; thread < setup.seats.size(); ++thread)
      dice_.push_back({Random(setup.seed + thread)});
  }

  // Any other thread, if there is one.
  int victim_for(int thread) {
    const std::size_t threads = dice_.size();
    if (threads == 1) return thread;
    const std::size_t distance = 1 + dice_[thread].random.below(threads - 1);
    return static_cast<int>((thread + distance) % threads);
  }

 private:
  struct alignas(kLineGap) Die {
    Random random;
  };
  std::vector<Die> dice_;
};

class FlatDealer : public Dealer {
 public:
  explicit FlatDealer(const QueueSetup& setup) : Dealer(setup), dice_(setup) {
    for (int copy = 0; copy < kCopies; ++copy)
      lanes_.emplace_back(setup, empty_parts(setup.seats), memory_);
  }

 private:
  void restore(int thread, int copy) override { lanes_[copy].restore(thread); }

  std::optional<Units> deal(int thread, int copy) override {
    Lanes& lanes = lanes_[copy];
    const Units own = lanes.take(thread, Lanes::End::front, own_claim);
    if (own.size() > 0) return own;

    // If the random victim has nothing, one of its neighbours that has stands in.
    const auto victim = lanes.filled_near(dice_.victim_for(thread));
    if (!victim) return std::nullopt;
    const Units stolen = lanes.take(*victim, Lanes::End::back, half_of);
    if (stolen.size() == 0) return stolen;
    raid_counts_.add(thread, seats_[*victim].cluster, stolen.size());
    lanes.fill(thread, {stolen.begin + 1, stolen.end});
    return Units{stolen.begin, stolen.begin + 1};
  }

  VictimDice dice_;
  std::vector<Lanes> lanes_;  // by copy
};

class FlatQueues : public Queues {
 public:
  explicit FlatQueues(const QueueSetup& setup)
      : Queues(setup),
        deques_(memory_.make_queue_per_seat<StealingDeque>(setup.seats, setup.items)),
        dice_(setup) {}

  void push(int thread, Item item, int /*owner*/) override { deques_[thread]->push(item); }

  std::optional<Item> take(int thread) override {
    StealingDeque& own = *deques_[thread];
    if (const auto item = own.pop()) return item;

    const int victim = dice_.victim_for(thread);
    const std::size_t wanted = half_of(deques_[victim]->length());
    std::size_t stolen = 0;
    while (stolen < wanted) {
      const auto item = deques_[victim]->steal();
      if (!item) break;
      own.push(*item);
      ++stolen;
    }
    if (stolen > 0) raid_counts_.add(thread, cluster_of(victim), stolen);
    return own.pop();
  }

 private:
  std::vector<StealingDeque*> deques_;
  VictimDice dice_;
};

// A thread's first item is its own, so a thief needs a victim with two.
bool no_thread_has_a_spare_item(const QueueSetup& setup) {
  const auto has_spare = [](const Units& items) { return items.size() > 1; };
  return setup.seats.size() > 1 &&
         std::none_of(setup.own_items.begin(), setup.own_items.end(), has_spare);
}

Schedule flat_stealing_schedule() {
  return {.name = "flat-stealing",
          .effort = 400,
          .summary = "the finder's lock-free deque; an idle core takes half of a random victim's",
          .advice = "use a work-stealing runtime such as oneTBB",
          .make_dealer = new_dealer<FlatDealer>,
          .make_queues = new_queues<FlatQueues>,
          .cannot_steal = no_thread_has_a_spare_item};
}
NUMAGAUGE_REGISTER(flat_stealing_schedule);

}  // namespace
}  // namespace numagauge
