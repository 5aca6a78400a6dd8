// The queues' storage, and the schedules that know nothing of clusters.
#include "placement/work/schedules/queues.hpp"

#include "base/random.hpp"

namespace numagauge {
namespace {

class SharedQueue : public Queues {
 public:
  explicit SharedQueue(const QueueSetup& setup)
      : Queues(setup), ring_(add_ring(cluster_of(0), setup.items)) {}
  void push(int /*thread*/, Item item, int /*owner*/) override { ring_->push(item); }
  std::optional<Item> take(int /*thread*/) override { return ring_->pop(); }

 private:
  Ring* ring_;
};

// Static hands an item to its owner, waterfall to the core after the one that found it.
class ThreadQueues : public Queues {
 public:
  ThreadQueues(const QueueSetup& setup, bool waterfall)
      : Queues(setup), own_(add_ring_per_thread(setup.items)), waterfall_(waterfall) {}
  void push(int thread, Item item, int owner) override {
    own_[waterfall_ ? (thread + 1) % threads() : owner]->push(item);
  }
  std::optional<Item> take(int thread) override { return own_[thread]->pop(); }

 private:
  std::vector<Ring*> own_;
  bool waterfall_;
};

// A core keeps what it finds; an idle one takes half of a random victim's queue.
class FlatStealing : public Queues {
 public:
  explicit FlatStealing(const QueueSetup& setup)
      : Queues(setup), own_(add_ring_per_thread(setup.items)) {
    for (int thread = 0; thread < threads(); ++thread)
      dice_.push_back({Random(setup.seed + thread)});
  }
  void push(int thread, Item item, int /*owner*/) override { own_[thread]->push(item); }
  std::optional<Item> take(int thread) override {
    if (const auto item = own_[thread]->pop(); item || threads() == 1) return item;
    const auto victim =
        static_cast<int>((thread + 1 + dice_[thread].random.below(threads() - 1)) % threads());
    return raid(thread, *own_[victim], cluster_of(victim), *own_[thread],
                [](std::size_t length) { return (length + 1) / 2; });
  }

 private:
  struct alignas(kLineGap) Die {
    Random random;
  };
  std::vector<Ring*> own_;
  std::vector<Die> dice_;
};

}  // namespace

Queues::Queues(const QueueSetup& setup)
    : mapping_(setup.mapping), seats_(setup.seats), thieves_(seats_.size()) {
  for (Thief& thief : thieves_) thief.raids.stolen_from.resize(mapping_.clusters());
}

Ring* Queues::add_ring(int cluster, std::size_t capacity) {
  // Room for every item costs only addresses: pages that no queue grows into are never touched.
  const Buffer& buffer =
      storage_.emplace_back(sizeof(Ring) + capacity * sizeof(Item), PageKind::base);
  if (mapping_.machine().is_host)
    steer(buffer.bytes(), {{mapping_.node_of_cluster(cluster), 1}}, PageKind::base);
  auto* slots = reinterpret_cast<Item*>(buffer.data() + sizeof(Ring));
  return rings_.emplace_back(new (buffer.data()) Ring({slots, capacity}), cluster).first;
}

std::vector<Ring*> Queues::add_ring_per_thread(std::size_t capacity) {
  std::vector<Ring*> rings;
  for (const Seat& seat : seats_) rings.push_back(add_ring(seat.cluster, capacity));
  return rings;
}

Raids Queues::raids() const {
  Raids sum{0, std::vector<std::uint64_t>(mapping_.clusters())};
  for (const Thief& thief : thieves_) {
    sum.count += thief.raids.count;
    for (int cluster = 0; cluster < mapping_.clusters(); ++cluster)
      sum.stolen_from[cluster] += thief.raids.stolen_from[cluster];
  }
  return sum;
}

std::unique_ptr<Queues> Queues::make(Schedule schedule, const QueueSetup& setup) {
  switch (schedule) {
    case Schedule::fixed:
    case Schedule::waterfall:
      return std::make_unique<ThreadQueues>(setup, schedule == Schedule::waterfall);
    case Schedule::dynamic:
      return std::make_unique<SharedQueue>(setup);
    case Schedule::flat_stealing:
      return std::make_unique<FlatStealing>(setup);
    case Schedule::clustered:
    case Schedule::clustered_stealing:
      break;
  }
  return make_clustered_queues(setup, schedule == Schedule::clustered_stealing);
}

}  // namespace numagauge
