// The thesis's hierarchical queues, without and with stealing. Its rules are these:
//
// 1. An item waits in the queue of the cluster that holds its data.
// 2. A core keeps a few items in a private queue, but only while the cluster's queue is long
//    enough for the other cores to share.
// 3. When a cluster's queue is empty, one idle core, the shepherd, raids the other clusters, the
//    nearest first. It takes half of what exceeds the protected length, up to a limit, and puts it
//    in its own cluster's queue.
#include <algorithm>
#include <map>
#include <mutex>

#include "placement/work/queues/dealer.hpp"
#include "placement/work/queues/lanes.hpp"
#include "placement/work/queues/queues.hpp"
#include "placement/work/queues/ring.hpp"
#include "placement/work/queues/surplus_board.hpp"
#include "placement/work/schedule.hpp"

namespace numagauge {
namespace {

enum class Stealing { off, on };

// The thesis's thresholds, for a group of this many threads.
class ClusterRules {
 public:
  ClusterRules(const QueueLimits& limits, std::size_t threads)
      : private_items_(limits.private_items),
        lane_share_(limits.share_length / kThesisThreads),
        share_length_(scaled(limits.share_length, threads)),
        steal_limit_(scaled(limits.steal_limit, threads)),
        protected_length_(scaled(limits.protected_length, threads)) {}

  std::size_t share_length() const { return share_length_; }
  // A raid takes half of the excess, rounded down, so it needs an excess of two.
  std::size_t shortest_raided() const { return protected_length_ + 2; }

  std::size_t raid_size(const ClusterRules& victim, std::size_t victims_length) const {
    if (victims_length < victim.shortest_raided()) return 0;
    return std::min(steal_limit_, (victims_length - victim.protected_length_) / 2);
  }

  // Rule 2 for known work: a core takes an item to run, and keeps more as far as its lane then
  // still holds its part of the share length.
  std::size_t own_claim(std::size_t lane_length) const {
    const std::size_t spare = lane_length - std::min(lane_length, 1 + lane_share_);
    return std::min(lane_length, 1 + std::min(private_items_, spare));
  }
  // From another core's lane it takes as much, but never more than half.
  std::size_t helpers_claim(std::size_t lane_length) const {
    return std::min(own_claim(lane_length), divide_up(lane_length, 2));
  }

 private:
  static constexpr std::size_t kThesisThreads = 4;

  static std::size_t scaled(std::size_t threshold, std::size_t threads) {
    return divide_up(threshold * threads, kThesisThreads);
  }

  std::size_t private_items_;
  std::size_t lane_share_;
  std::size_t share_length_;
  std::size_t steal_limit_;
  std::size_t protected_length_;
};

// By cluster: whether its known work is long enough for a raid once each core has begun.
std::vector<bool> clusters_with_surplus(const QueueSetup& setup) {
  std::vector<bool> has_surplus(setup.mapping.clusters());
  for (const Part& part : empty_parts(setup.seats)) {
    const ClusterRules rules(setup.limits, part.threads.size());
    std::size_t waiting = 0;
    for (std::size_t thread = part.threads.begin; thread < part.threads.end; ++thread) {
      const std::size_t items = setup.own_items[thread].size();
      waiting += items - rules.own_claim(items);
    }
    has_surplus[part.cluster] = waiting >= rules.shortest_raided();
  }
  return has_surplus;
}

bool spans_clusters(const Seating& seats) { return seats.front().cluster != seats.back().cluster; }

// Known work. A cluster's queue is the lanes of its cores, and a core's private queue is the range
// that it has claimed. A core whose lane is empty helps a neighbour, and only then raids.
class ClusteredDealer : public Dealer {
 public:
  ClusteredDealer(const QueueSetup& setup, Stealing stealing)
      : Dealer(setup), steals_(stealing == Stealing::on && spans_clusters(setup.seats)) {
    for (int copy = 0; copy < kCopies; ++copy) copies_.emplace_back(setup, memory_);
  }

 private:
  struct ClusterLanes {
    ClusterLanes(const QueueSetup& setup, const Part& part, QueueMemory& memory)
        : first_thread(part.threads.begin),
          rules(setup.limits, part.threads.size()),
          lanes(setup, {&part, 1}, memory) {}

    std::size_t first_thread;
    ClusterRules rules;
    Lanes lanes;
    alignas(kLineGap) SharedLock raid_lock;  // held by the shepherd
    Shared<bool> raids_are_over;
    alignas(kLineGap) std::vector<std::size_t> victims_lengths;  // the shepherd's notes, by lane
  };

  struct Copy {
    Copy(const QueueSetup& setup, QueueMemory& memory)
        : clusters(setup.mapping.clusters()), board(setup.mapping, clusters_with_surplus(setup)) {
      for (const Part& part : empty_parts(setup.seats))
        clusters[part.cluster] = std::make_unique<ClusterLanes>(setup, part, memory);
    }

    std::vector<std::unique_ptr<ClusterLanes>> clusters;  // null for one without threads
    SurplusBoard board;
  };

  void restore(int thread, int copy) override {
    Copy& state = copies_[copy];
    const int cluster = cluster_of(thread);
    ClusterLanes& home = *state.clusters[cluster];
    const std::size_t lane = thread - home.first_thread;
    home.lanes.restore(lane);
    if (!steals_ || lane != 0) return;

    home.raids_are_over.store(false, std::memory_order_relaxed);
    // The clusters without threads that come before this one fall to it too.
    const int first = thread == 0 ? 0 : cluster_of(thread - 1) + 1;
    for (int id = first; id <= cluster; ++id) state.board.restore(id);
  }

  std::optional<Units> deal(int thread, int copy) override {
    Copy& state = copies_[copy];
    ClusterLanes& home = *state.clusters[cluster_of(thread)];
    const std::size_t lane = thread - home.first_thread;

    const Units own = home.lanes.take(
        lane, Lanes::End::front, [&](std::size_t length) { return home.rules.own_claim(length); });
    if (own.size() > 0) return own;
    if (const auto busy = home.lanes.filled_near(lane)) {
      return home.lanes.take(*busy, Lanes::End::back,
                             [&](std::size_t length) { return home.rules.helpers_claim(length); });
    }
    if (!steals_) return std::nullopt;

    // A core must not leave items behind in its lane. The last shepherd released this flag after
    // every raid's filling, so the lane's length, read after it, is final.
    if (home.raids_are_over.load(std::memory_order_acquire)) {
      if (home.lanes.length(lane) == 0) return std::nullopt;
    } else {
      act_as_shepherd(thread, state, home);
    }
    return Units{};
  }

  void act_as_shepherd(int thread, Copy& state, ClusterLanes& home) {
    const std::unique_lock is_shepherd(home.raid_lock, std::try_to_lock);
    if (!is_shepherd) return;
    // The last shepherd may just have given up, or refilled the lanes.
    if (home.raids_are_over.load(std::memory_order_relaxed) || home.lanes.filled_near(0)) return;

    const int cluster = cluster_of(thread);
    const auto outcome = state.board.raid(cluster, [&](int victim) {
      const std::size_t stolen = move_items(*state.clusters[victim], home);
      if (stolen == 0) return false;
      raid_counts_.add(thread, victim, stolen);
      if (stolen >= home.rules.shortest_raided()) state.board.set_listed(cluster, true);
      return true;
    });
    // Known work only dwindles, so there is no point in looking again.
    if (outcome == SurplusBoard::Outcome::nothing_to_steal)
      home.raids_are_over.store(true, std::memory_order_release);
  }

  // One raid. Each of the thief's lanes gets an equal range, from the back of the victim's longest.
  static std::size_t move_items(ClusterLanes& victim, ClusterLanes& home) {
    std::vector<std::size_t>& lengths = home.victims_lengths;
    lengths.assign(victim.lanes.size(), 0);
    std::size_t waiting = 0;
    victim.lanes.for_each_filled([&](std::size_t lane) {
      lengths[lane] = victim.lanes.length(lane);
      waiting += lengths[lane];
    });

    const std::size_t wanted = home.rules.raid_size(victim.rules, waiting);
    std::size_t stolen = 0;
    for (std::size_t lane = 0; lane < home.lanes.size() && stolen < wanted; ++lane) {
      if (home.lanes.length(lane) > 0) continue;
      const std::size_t share = divide_up(wanted - stolen, home.lanes.size() - lane);
      const auto longest = std::max_element(lengths.begin(), lengths.end());
      const Units items = victim.lanes.take(longest - lengths.begin(), Lanes::End::back,
                                            [share](std::size_t /*length*/) { return share; });
      *longest -= std::min(*longest, share);
      home.lanes.fill(lane, items);
      stolen += items.size();
    }
    return stolen;
  }

  bool steals_;
  std::vector<Copy> copies_;
};

// Discovered work. Optionally, a short queue for each last-level cache lies between a core's queue
// and its cluster's.
class ClusteredQueues : public Queues {
 public:
  ClusteredQueues(const QueueSetup& setup, Stealing stealing)
      : Queues(setup),
        steals_(stealing == Stealing::on && spans_clusters(setup.seats)),
        private_(memory_.make_queue_per_seat<PrivateRing>(setup.seats, setup.limits.private_items)),
        caches_(threads()),
        roles_(threads()),
        clusters_(setup.mapping.clusters()),
        board_(setup.mapping, std::vector<bool>(setup.mapping.clusters())) {
    for (const Part& part : empty_parts(setup.seats)) {
      const ClusterRules rules(setup.limits, part.threads.size());
      const std::size_t longest_shown = std::max(rules.share_length(), rules.shortest_raided());
      Ring* ring = memory_.make_queue<Ring>(part.cluster, setup.items, longest_shown);
      clusters_[part.cluster] = std::make_unique<ClusterQueue>(rules, ring);
      if (setup.limits.levels == QueueLevels::cache) add_cache_queues(setup, part);
    }
  }

  void push(int thread, Item item, int owner) override {
    const int cluster = cluster_of(owner);
    const ClusterQueue& home = *clusters_[cluster];
    const bool may_keep =
        cluster == cluster_of(thread) && home.ring->shown_length() >= home.rules.share_length();
    const CacheQueue& cache = caches_[thread];
    if (may_keep && !private_[thread]->is_full()) {
      private_[thread]->push(item);
    } else if (may_keep && cache.ring != nullptr && cache.ring->shown_length() < cache.limit) {
      cache.ring->push(item);
    } else {
      push_to_cluster(cluster, {&item, 1});
    }
  }

  // The first core to fall idle becomes the shepherd, and stays so until it has an item. Only it
  // watches the board, whose every change would otherwise travel to all idle cores of the machine.
  std::optional<Item> take(int thread) override {
    std::optional<Item> item = take_at_home(thread);
    if (!steals_) return item;

    SharedLock& raid_lock = clusters_[cluster_of(thread)]->raid_lock;
    bool& is_shepherd = roles_[thread].is_shepherd;
    if (!item) {
      if (!is_shepherd) is_shepherd = raid_lock.try_lock();
      if (is_shepherd && !board_.is_empty()) item = raid(thread);
    }
    if (item && is_shepherd) {
      is_shepherd = false;
      raid_lock.unlock();
    }
    return item;
  }

 private:
  struct ClusterQueue {
    ClusterQueue(const ClusterRules& its_rules, Ring* its_ring)
        : rules(its_rules), ring(its_ring) {}

    ClusterRules rules;
    Ring* ring;
    alignas(kLineGap) SharedLock raid_lock;      // held by the shepherd
    alignas(kLineGap) std::vector<Item> stolen;  // by its last raid
  };
  struct CacheQueue {
    Ring* ring = nullptr;
    std::size_t limit = 0;
  };
  struct alignas(kLineGap) Role {
    bool is_shepherd = false;
  };

  std::optional<Item> take_at_home(int thread) {
    if (const auto item = private_[thread]->pop()) return item;
    if (Ring* cache = caches_[thread].ring) {
      if (const auto item = cache->pop()) return item;
    }
    return clusters_[cluster_of(thread)]->ring->pop();
  }

  void add_cache_queues(const QueueSetup& setup, const Part& part) {
    std::map<int, std::vector<std::size_t>> threads_by_cache;
    for (std::size_t thread = part.threads.begin; thread < part.threads.end; ++thread) {
      const int cache = setup.mapping.machine().cpu(setup.seats[thread].cpu).last_cache;
      threads_by_cache[cache].push_back(thread);
    }
    for (const auto& [cache, members] : threads_by_cache) {
      const std::size_t limit = ClusterRules(setup.limits, members.size()).share_length();
      // The limit is tested without the lock, so the queue may exceed it.
      Ring* ring = memory_.make_queue<Ring>(part.cluster, setup.items, limit);
      for (const std::size_t thread : members) caches_[thread] = {ring, limit};
    }
  }

  void push_to_cluster(int cluster, std::span<const Item> items) {
    const ClusterQueue& queue = *clusters_[cluster];
    queue.ring->push(items);
    if (steals_ && queue.ring->shown_length() >= queue.rules.shortest_raided())
      board_.set_listed(cluster, true);
  }

  // The shepherd runs the first item that it steals, and leaves the others to its cluster.
  std::optional<Item> raid(int thread) {
    const int cluster = cluster_of(thread);
    ClusterQueue& home = *clusters_[cluster];
    // The last shepherd may just have refilled the queue.
    if (home.ring->shown_length() > 0) return std::nullopt;

    const auto outcome = board_.raid(cluster, [&](int id) {
      const ClusterQueue& victim = *clusters_[id];
      victim.ring->steal(
          [&](std::size_t length) { return home.rules.raid_size(victim.rules, length); },
          home.stolen);
      if (home.stolen.empty()) return false;
      raid_counts_.add(thread, id, home.stolen.size());
      return true;
    });
    if (outcome != SurplusBoard::Outcome::stolen) return std::nullopt;
    if (home.stolen.size() > 1) push_to_cluster(cluster, std::span(home.stolen).subspan(1));
    return home.stolen.front();
  }

  bool steals_;
  std::vector<PrivateRing*> private_;                    // by thread
  std::vector<CacheQueue> caches_;                       // by thread
  std::vector<Role> roles_;                              // by thread
  std::vector<std::unique_ptr<ClusterQueue>> clusters_;  // null for one without threads
  SurplusBoard board_;
};

Schedule clustered_schedule() {
  return {.name = "clustered",
          .effort = 300,
          .summary =
              "its home cluster's queue, or the finder's private queue if it is of that "
              "cluster and the cluster's queue is long enough",
          .advice =
              "keep a queue for each node, and put an item in the queue of the node that "
              "holds its data",
          .make_dealer = new_dealer<ClusteredDealer, Stealing::off>,
          .make_queues = new_queues<ClusteredQueues, Stealing::off>};
}
NUMAGAUGE_REGISTER(clustered_schedule);

// A single cluster has nobody to raid, but its one queue evens the work out without that.
bool no_cluster_has_a_surplus(const QueueSetup& setup) {
  const std::vector<bool> has_surplus = clusters_with_surplus(setup);
  return spans_clusters(setup.seats) &&
         std::count(has_surplus.begin(), has_surplus.end(), true) == 0;
}

Schedule clustered_stealing_schedule() {
  return {.name = "clustered-stealing",
          .effort = 500,
          .summary =
              "as under `clustered`; when a cluster's queue is empty, one idle core at a "
              "time raids the others, nearest first",
          .advice =
              "keep a queue for each node, put an item where its data is, and let an idle "
              "node take from its nearest neighbour",
          .make_dealer = new_dealer<ClusteredDealer, Stealing::on>,
          .make_queues = new_queues<ClusteredQueues, Stealing::on>,
          .cannot_steal = no_cluster_has_a_surplus};
}
NUMAGAUGE_REGISTER(clustered_stealing_schedule);

}  // namespace
}  // namespace numagauge
