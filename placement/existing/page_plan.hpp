// The node that each page of an existing array should be on.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "placement/pages/memory_budget.hpp"

namespace numagauge {

// The bytes that a static loop over the array gives to a thread. The size of an element is unknown,
// so the true borders may be off by an element for each thread.
std::span<std::byte> static_share(std::span<std::byte> array, std::size_t thread,
                                  std::size_t threads);

// It covers only the pages that lie wholly in the array, since the others hold other data too.
class PagePlan {
 public:
  // Neighbouring pages with the same nodes. Several nodes take turns, by their weights.
  struct Stretch {
    std::span<std::byte> bytes;
    NodeWeights nodes;
  };

  // A page belongs to the thread that has most of it. A node's turn is a `stripe` for each unit of
  // its weight, and stripes start at multiples of their size, as huge pages do.
  PagePlan(std::span<std::byte> array, Bytes page, Bytes stripe,
           const std::vector<NodeWeights>& nodes_by_thread);

  std::span<std::byte> pages() const { return pages_; }
  const std::vector<Stretch>& stretches() const { return stretches_; }
  // Visits the part of `within` that the plan covers, in ascending runs for one node each.
  void for_each_run(std::span<std::byte> within,
                    const std::function<void(std::span<std::byte> run, int node)>& visit) const;
  // Where a huge page cannot stay whole: it would reach beyond `pages()`, or lie on two nodes.
  std::vector<std::span<std::byte>> frames_to_split() const;

  // These take a census of `pages()`.
  // By how much each node would grow.
  Demand growth(const Census& census) const;
  Bytes astray(const Census& census) const;

 private:
  Bytes offset_of(const std::byte* address) const { return address - pages_.data(); }

  std::span<std::byte> pages_;
  Bytes stripe_;
  std::vector<Stretch> stretches_;
};

}  // namespace numagauge
