// What a schedule is told about a machine and its work, and what it reports back.
#pragma once

#include <cstdint>
#include <vector>

#include "base/waiting.hpp"
#include "placement/work/support/parts.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

// Work items are numbered from 0.
using Item = std::uint32_t;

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

// A schedule keeps a reference to the mapping, and copies the rest.
struct QueueSetup {
  const Mapping& mapping;
  const Seating& seats;
  std::size_t items = 0;  // their numbers run below this, and each waits at most once at a time
  QueueLimits limits = {};
  std::uint64_t seed = 0;
  std::vector<Units> own_items = {};  // by thread: the items of its slice; known work needs them
};

struct Raids {
  std::uint64_t count = 0;
  std::vector<std::uint64_t> stolen_from;  // items, by the victim's cluster

  void add(const Raids& more) {
    count += more.count;
    for (std::size_t cluster = 0; cluster < stolen_from.size(); ++cluster)
      stolen_from[cluster] += more.stolen_from[cluster];
  }
};

// Each thread counts its own raids, so that counting shares no cache line.
class RaidCounts {
 public:
  explicit RaidCounts(const QueueSetup& setup) {
    const Raids none{0, std::vector<std::uint64_t>(setup.mapping.clusters())};
    thieves_.assign(setup.seats.size(), {none});
  }

  void add(int thread, int victim_cluster, std::size_t items) {
    Raids& raids = thieves_[thread].raids;
    ++raids.count;
    raids.stolen_from[victim_cluster] += items;
  }

  // No thread may be working.
  Raids sum() const {
    Raids all = thieves_.front().raids;
    for (std::size_t thread = 1; thread < thieves_.size(); ++thread)
      all.add(thieves_[thread].raids);
    return all;
  }

 private:
  struct alignas(kLineGap) Thief {
    Raids raids;
  };
  std::vector<Thief> thieves_;
};

}  // namespace numagauge
