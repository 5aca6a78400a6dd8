// Lists the clusters that may have items to spare, so that an idle cluster need not poll them all.
//
// A cluster is listed when its queue grows long enough for a raid, and stays listed until a thief
// finds that it no longer is. So the board changes at most twice for each raid, and never for an
// item. Only shepherds poll it, and only its root while it is empty.
//
// Memory order: relaxed, because the board is a hint. If a thief strikes a cluster off just as its
// queue grows again, the next push lists it anew; and a cluster runs its own items in any case.
#pragma once

#include <optional>
#include <vector>

#include "placement/work/queues/flag_tree.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

class SurplusBoard {
 public:
  // The board is empty until `restore` gives it these entries, which are by cluster.
  SurplusBoard(const Mapping& mapping, const std::vector<bool>& initial);

  // Once this is called for every cluster of the mapping, the board is as at first.
  void restore(int cluster);
  // Returns whether this call changed the entry.
  bool set_listed(int cluster, bool listed);
  bool is_empty() const { return !listed_.any_raised(); }

  enum class Outcome { stolen, nothing_to_steal, try_again };
  // Calls `steal(victim)`, nearest first, until it returns true. The others are struck off, and so
  // is the thief, whose queue must be empty.
  template <typename Steal>
  Outcome raid(int thief, const Steal& steal) {
    set_listed(thief, false);
    while (const auto victim = nearest_to(thief)) {
      const bool has_stolen = steal(*victim);
      if (has_stolen) return Outcome::stolen;
      const bool struck_off = set_listed(*victim, false);
      // Otherwise another thread is striking it off just now, and may need our CPU to finish.
      if (!struck_off) return Outcome::try_again;
    }
    return Outcome::nothing_to_steal;
  }

 private:
  struct alignas(kLineGap) Entry {
    Shared<bool> listed;
    bool initial = false;
  };

  // The listed cluster that comes first in the thief's Mapping::steal_order.
  std::optional<int> nearest_to(int thief) const;

  std::vector<Entry> entries_;
  FlagTree listed_;
  std::vector<std::vector<int>> ranks_;  // [thief][victim]: the victim's place in the steal order
};

}  // namespace numagauge
