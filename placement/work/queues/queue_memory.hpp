// Memory for queues, on the bank of the cluster that uses them.
#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "placement/pages/buffer.hpp"
#include "placement/work/queues/queue_setup.hpp"

namespace numagauge {

// Owns all that it makes, and frees it without running destructors. Making throws as Buffer does.
class QueueMemory {
 public:
  struct Block {
    Buffer buffer;
    int cluster = 0;
  };

  explicit QueueMemory(const Mapping& mapping) : mapping_(mapping) {}

  // A queue that is constructed from a span of `capacity` slots, and then the arguments. Room for
  // every item costs only addresses: pages that the queue never grows into are never touched.
  template <typename Queue>
  Queue* make_queue(int cluster, std::size_t capacity, const auto&... arguments) {
    static_assert(std::is_trivially_destructible_v<Queue>);
    std::byte* start = allocate(cluster, sizeof(Queue) + capacity * sizeof(Item));
    const std::span slots(reinterpret_cast<Item*>(start + sizeof(Queue)), capacity);
    return new (start) Queue(slots, arguments...);
  }

  template <typename Queue>
  std::vector<Queue*> make_queue_per_seat(const Seating& seats, std::size_t capacity) {
    std::vector<Queue*> queues;
    for (const Seat& seat : seats) queues.push_back(make_queue<Queue>(seat.cluster, capacity));
    return queues;
  }

  template <typename T>
  std::span<T> make_array(int cluster, std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    auto* first = reinterpret_cast<T*>(allocate(cluster, count * sizeof(T)));
    std::uninitialized_value_construct_n(first, count);
    return {first, count};
  }

  const std::vector<Block>& blocks() const { return blocks_; }

 private:
  std::byte* allocate(int cluster, Bytes size) {
    blocks_.push_back({Buffer(size, PageKind::base), cluster});
    const Buffer& buffer = blocks_.back().buffer;
    if (mapping_.machine().is_host)
      steer(buffer.bytes(), {{mapping_.node_of_cluster(cluster), 1}}, PageKind::base);
    return buffer.data();
  }

  const Mapping& mapping_;
  std::vector<Block> blocks_;
};

}  // namespace numagauge
