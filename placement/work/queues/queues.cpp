#include "placement/work/queues/queues.hpp"

namespace numagauge {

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

}  // namespace numagauge
