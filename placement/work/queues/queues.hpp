// A schedule's side for discovered work: where items wait from being found until they run.
#pragma once

#include <memory>
#include <optional>

#include "placement/work/queues/queue_memory.hpp"

namespace numagauge {

// Each call is made by the thread that it names, and none waits for another thread's work. So a
// test can step hundreds of workers in turn. What a thread wrote before it pushed an item must be
// visible to the thread that takes it.
class Queues {
 public:
  explicit Queues(const QueueSetup& setup)
      : seats_(setup.seats), memory_(setup.mapping), raid_counts_(setup) {}
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  virtual ~Queues() = default;

  // `thread` has found the item; `owner` is the thread whose slice holds its data. Throws Error if
  // a queue overflows, which takes an item that waits twice.
  virtual void push(int thread, Item item, int owner) = 0;
  // For the first item of a pass. Thread 0 calls it before the others start.
  virtual void push_seed(Item item, int owner) { push(0, item, owner); }
  // Nothing means that the thread should ask again, unless the pass is over.
  virtual std::optional<Item> take(int thread) = 0;

  // Since construction. No thread may be working.
  Raids raids() const { return raid_counts_.sum(); }
  const std::vector<QueueMemory::Block>& blocks() const { return memory_.blocks(); }

 protected:
  int threads() const { return static_cast<int>(seats_.size()); }
  int cluster_of(int thread) const { return seats_[thread].cluster; }

  Seating seats_;
  QueueMemory memory_;
  RaidCounts raid_counts_;
};

// For Schedule::make_queues.
template <typename Kind, auto... kOptions>
std::unique_ptr<Queues> new_queues(const QueueSetup& setup) {
  return std::make_unique<Kind>(setup, kOptions...);
}

}  // namespace numagauge
