#include "placement/work/queues/lanes.hpp"

namespace numagauge {
namespace {

std::vector<bool> threads_with_items(const QueueSetup& setup, std::span<const Part> parts) {
  std::vector<bool> has_items;
  for (std::size_t thread = parts.front().threads.begin; thread < parts.back().threads.end;
       ++thread)
    has_items.push_back(setup.own_items[thread].size() > 0);
  return has_items;
}

}  // namespace

Lanes::Lanes(const QueueSetup& setup, std::span<const Part> parts, QueueMemory& memory)
    : filled_(threads_with_items(setup, parts)) {
  for (const Part& part : parts) {
    const std::span<Lane> lanes = memory.make_array<Lane>(part.cluster, part.threads.size());
    for (std::size_t member = 0; member < lanes.size(); ++member) {
      lanes[member].own_items = setup.own_items[part.threads.begin + member];
      lanes_.push_back(&lanes[member]);
    }
  }
}

void Lanes::restore(std::size_t lane) {
  lanes_[lane]->range.store(pack(lanes_[lane]->own_items), std::memory_order_relaxed);
  filled_.restore(lane);
}

void Lanes::fill(std::size_t lane, Units items) {
  if (items.size() == 0) return;
  lanes_[lane]->range.store(pack(items), std::memory_order_relaxed);
  filled_.toggle(lane);
}

}  // namespace numagauge
