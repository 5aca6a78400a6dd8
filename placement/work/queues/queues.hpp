// Where a schedule keeps the items that wait. Queues know nothing of threads as such, so a test can
// step the workers in turn.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "placement/pages/buffer.hpp"
#include "placement/work/queues/ring.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

enum class QueueLevels { cluster, cache };
inline const Names<QueueLevels> kQueueLevelNames{"queue level", {"cluster", "cache"}};

// The thesis's numbers. All but the first are for 4 threads, and scale with a cluster's threads.
struct QueueLimits {
  std::size_t private_items = 4;  // what a core's own queue holds
  std::size_t share_length = 10;  // what the cluster's queue must hold before a core keeps items
  std::size_t steal_limit = 20;   // the most that one raid takes
  std::size_t protected_length = 10;  // what raids leave alone
  QueueLevels levels = QueueLevels::cluster;
};

struct QueueSetup {
  const Mapping& mapping;
  const Seating& seats;
  std::size_t items = 0;  // ids run below this, and each waits at most once at a time
  QueueLimits limits = {};
  std::uint64_t seed = 0;
};

struct Raids {
  std::uint64_t count = 0;
  std::vector<std::uint64_t> stolen_from;  // items, by the victim's cluster
};

class Queues {
 public:
  explicit Queues(const QueueSetup& setup);
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;
  virtual ~Queues() = default;

  // `thread` has found the item; `owner` is the thread whose slice holds its data.
  virtual void push(int thread, Item item, int owner) = 0;
  virtual void push_seed(Item item, int owner) { push(0, item, owner); }
  virtual std::optional<Item> take(int thread) = 0;

  // Since construction. No thread may be working.
  Raids raids() const;
  // Every queue's address, with the cluster on whose bank it belongs.
  const std::vector<std::pair<Ring*, int>>& rings() const { return rings_; }

 protected:
  struct alignas(kLineGap) Thief {
    Raids raids;
    std::vector<Item> loot;
  };

  Ring* add_ring(int cluster, std::size_t capacity);
  std::vector<Ring*> add_ring_per_thread(std::size_t capacity);
  int cluster_of(int thread) const { return seats_[thread].cluster; }
  int threads() const { return static_cast<int>(seats_.size()); }

  // Moves `amount(length)` of the victim's items: one to the caller, the others to `home`.
  template <typename Amount>
  std::optional<Item> raid(int thread, Ring& victim, int victim_cluster, Ring& home,
                           const Amount& amount) {
    Thief& thief = thieves_[thread];
    victim.steal(amount, thief.loot);
    if (thief.loot.empty()) return std::nullopt;
    ++thief.raids.count;
    thief.raids.stolen_from[victim_cluster] += thief.loot.size();
    if (thief.loot.size() > 1) home.push(std::span(thief.loot).subspan(1));
    return thief.loot.front();
  }

 private:
  const Mapping& mapping_;
  Seating seats_;
  std::vector<Buffer> storage_;
  std::vector<std::pair<Ring*, int>> rings_;
  std::vector<Thief> thieves_;
};

// For Schedule::make_queues.
template <typename Kind, auto... kOptions>
std::unique_ptr<Queues> new_queues(const QueueSetup& setup) {
  return std::make_unique<Kind>(setup, kOptions...);
}

}  // namespace numagauge
