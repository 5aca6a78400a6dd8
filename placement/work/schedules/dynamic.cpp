// Whichever thread is free takes the next item, wherever its data lies. This is the one schedule in
// which every item goes through a machine-wide counter or queue, since that is what it stands for.
#include <array>

#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/queues/ring.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

class CountingDealer : public Dealer {
 public:
  explicit CountingDealer(const QueueSetup& setup) : Dealer(setup), items_(setup.items) {}

 private:
  struct alignas(kLineGap) Counter {
    Shared<std::size_t> next_item;
  };

  void restore(int thread, int copy) override {
    if (thread == 0) counters_[copy].next_item.store(0, std::memory_order_relaxed);
  }

  std::optional<Units> deal(int /*thread*/, int copy) override {
    const std::size_t item = counters_[copy].next_item.fetch_add(1, std::memory_order_relaxed);
    if (item >= items_) return std::nullopt;
    return Units{item, item + 1};
  }

  std::size_t items_;
  std::array<Counter, kCopies> counters_;
};

class SharedQueue : public Queues {
 public:
  explicit SharedQueue(const QueueSetup& setup)
      : Queues(setup), ring_(memory_.make_queue<Ring>(cluster_of(0), setup.items)) {}

  void push(int /*thread*/, Item item, int /*owner*/) override { ring_->push(item); }
  std::optional<Item> take(int /*thread*/) override { return ring_->pop(); }

 private:
  Ring* ring_;
};

Schedule dynamic_schedule() {
  return {.name = "dynamic",
          .effort = 1,
          .summary = "OpenMP's dynamic loop or tasks; under pthreads, one shared queue",
          .advice = "use schedule(dynamic), or OpenMP tasks for work that is found on the way",
          .make_dealer = new_dealer<CountingDealer>,
          .make_queues = new_queues<SharedQueue>,
          .is_openmp_dynamic = true};
}
NUMAGAUGE_REGISTER(dynamic_schedule);

}  // namespace
}  // namespace numagauge
