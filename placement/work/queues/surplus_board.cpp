#include "placement/work/queues/surplus_board.hpp"

namespace numagauge {

SurplusBoard::SurplusBoard(const Mapping& mapping, const std::vector<bool>& initial)
    : entries_(initial.size()), listed_(initial) {
  for (int cluster = 0; cluster < mapping.clusters(); ++cluster) {
    entries_[cluster].initial = initial[cluster];
    std::vector<int>& ranks = ranks_.emplace_back(mapping.clusters());
    const std::vector<int> victims = mapping.steal_order(cluster);
    for (int rank = 0; rank < std::ssize(victims); ++rank) ranks[victims[rank]] = rank;
  }
}

void SurplusBoard::restore(int cluster) {
  entries_[cluster].listed.store(entries_[cluster].initial, std::memory_order_relaxed);
  listed_.restore(cluster);
}

// Of several threads that want the same change, only the one that wins the entry toggles the flag.
bool SurplusBoard::set_listed(int cluster, bool listed) {
  Shared<bool>& entry = entries_[cluster].listed;
  bool was_listed = entry.load(std::memory_order_relaxed);
  if (was_listed == listed) return false;
  const bool won = entry.compare_exchange(was_listed, listed, std::memory_order_relaxed);
  if (won) listed_.toggle(cluster);
  return won;
}

std::optional<int> SurplusBoard::nearest_to(int thief) const {
  const std::vector<int>& ranks = ranks_[thief];
  std::optional<int> nearest;
  listed_.for_each_raised([&](std::size_t flag) {
    const int cluster = static_cast<int>(flag);
    if (cluster == thief) return;
    if (!nearest || ranks[cluster] < ranks[*nearest]) nearest = cluster;
  });
  return nearest;
}

}  // namespace numagauge
