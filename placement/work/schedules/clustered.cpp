// The thesis's hierarchical queues: one for each cluster and a short private one for each core,
// optionally with a short one for each last-level cache between them. A cluster's queue is filled
// first, so that its cores have work to share and thieves have something to take.
#include <map>

#include "placement/work/partition.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

std::size_t scaled(std::size_t for_four_threads, std::size_t threads) {
  return divide_up(for_four_threads * threads, 4);
}

class ClusteredQueues : public Queues {
 public:
  ClusteredQueues(const QueueSetup& setup, bool stealing)
      : Queues(setup),
        private_items_(setup.limits.private_items),
        own_(add_ring_per_thread(private_items_)),
        caches_(threads()),
        clusters_(setup.mapping.clusters()) {
    const QueueLimits& limits = setup.limits;
    const std::vector<Part> parts = empty_parts(setup.seats);
    for (const Part& part : parts) {
      ClusterQueue& cluster = clusters_[part.cluster];
      cluster.ring = add_ring(part.cluster, setup.items);
      cluster.share_length = scaled(limits.share_length, part.threads.size());
      cluster.steal_limit = scaled(limits.steal_limit, part.threads.size());
      cluster.protected_length = scaled(limits.protected_length, part.threads.size());
      if (limits.levels == QueueLevels::cache) add_cache_queues(setup, part);
    }
    for (std::size_t index = 0; stealing && index < parts.size(); ++index) {
      for (const int victim : setup.mapping.steal_order(parts[index].cluster)) {
        if (clusters_[victim].ring != nullptr)
          clusters_[parts[index].cluster].victims.push_back(victim);
      }
    }
  }

  void push(int thread, Item item, int owner) override {
    const ClusterQueue& home = clusters_[cluster_of(owner)];
    Ring* target = home.ring;
    if (cluster_of(owner) == cluster_of(thread) && home.ring->length() >= home.share_length) {
      const CacheQueue& cache = caches_[thread];
      if (own_[thread]->length() < private_items_) {
        target = own_[thread];
      } else if (cache.ring != nullptr && cache.ring->length() < cache.limit) {
        target = cache.ring;
      }
    }
    target->push(item);
  }

  std::optional<Item> take(int thread) override {
    ClusterQueue& home = clusters_[cluster_of(thread)];
    for (Ring* ring : {own_[thread], caches_[thread].ring, home.ring}) {
      if (const auto item = ring == nullptr ? std::nullopt : ring->pop()) return item;
    }
    return home.victims.empty() ? std::nullopt : shepherd(thread, home);
  }

 private:
  struct ClusterQueue {
    Ring* ring = nullptr;
    std::size_t share_length = 0;
    std::size_t steal_limit = 0;
    std::size_t protected_length = 0;
    std::vector<int> victims;
    alignas(kLineGap) SpinLock crook;  // held by the cluster's shepherd
  };
  struct CacheQueue {
    Ring* ring = nullptr;
    std::size_t limit = 0;
  };

  void add_cache_queues(const QueueSetup& setup, const Part& part) {
    std::map<int, std::vector<std::size_t>> sharers;
    for (std::size_t thread = part.threads.begin; thread < part.threads.end; ++thread) {
      sharers[setup.mapping.machine().cpu(setup.seats[thread].cpu).last_cache].push_back(thread);
    }
    for (const auto& [cache, members] : sharers) {
      const std::size_t limit = scaled(setup.limits.share_length, members.size());
      // The limit is tested without the lock, so every member may add one item beyond it.
      Ring* ring = add_ring(part.cluster, limit + members.size());
      for (const std::size_t thread : members) caches_[thread] = {ring, limit};
    }
  }

  std::optional<Item> shepherd(int thread, ClusterQueue& home) {
    const std::unique_lock crook(home.crook, std::try_to_lock);
    // The last shepherd may just have refilled the queue.
    if (!crook || home.ring->length() > 0) return std::nullopt;
    for (const int id : home.victims) {
      const ClusterQueue& victim = clusters_[id];
      const auto amount = [&](std::size_t length) {
        return std::min(home.steal_limit, (length - std::min(length, victim.protected_length)) / 2);
      };
      if (const auto item = raid(thread, *victim.ring, id, *home.ring, amount)) return item;
    }
    return std::nullopt;
  }

  std::size_t private_items_;
  std::vector<Ring*> own_;
  std::vector<CacheQueue> caches_;
  std::vector<ClusterQueue> clusters_;
};

Schedule clustered_schedule() {
  return {.name = "clustered",
          .effort = 300,
          .summary =
              "its home cluster's queue, or the finder's private queue if it is of that cluster "
              "and the cluster's queue is long enough",
          .advice =
              "keep a queue for each node, and put an item in the queue of the node that holds its "
              "data",
          .make_queues = new_queues<ClusteredQueues, false>};
}
NUMAGAUGE_REGISTER(clustered_schedule);

Schedule clustered_stealing_schedule() {
  return {.name = "clustered-stealing",
          .effort = 500,
          .summary =
              "as under `clustered`; when a cluster's queue is empty, one idle core at a time "
              "raids the "
              "others, nearest first",
          .advice =
              "keep a queue for each node, put an item where its data is, and let an idle node "
              "take from its nearest neighbour",
          .make_queues = new_queues<ClusteredQueues, true>,
          .steals = true};
}
NUMAGAUGE_REGISTER(clustered_stealing_schedule);

}  // namespace
}  // namespace numagauge
