#include "launch/profile/locality.hpp"

#include <algorithm>

namespace numagauge::profiling {
namespace {

// A node may hold this many times an equal part, and the pages still count as spread.
constexpr double kMostImbalance = 1.5;

// The first touches of one block, in the order of their positions.
class Filling {
 public:
  explicit Filling(Touches touches) : touches_(std::move(touches)) {
    std::ranges::sort(touches_, {}, position_of);
  }

  // Only one page of each stratum was seen. Between two that different threads touched, the border
  // may lie anywhere, so a user that is either of them is taken to have been first.
  int first_toucher(const Touch& use, Bytes page_size) const {
    const auto after = std::ranges::upper_bound(touches_, position_of(use), {}, position_of);
    const Touch& previous = after == touches_.begin() ? *after : *(after - 1);
    const Touch& next = after == touches_.end() ? previous : *after;
    for (const Touch* near : {&previous, &next}) {
      if (near->block == use.block && near->address / page_size == use.address / page_size)
        return near->thread;
    }
    return next.thread == use.thread ? next.thread : previous.thread;
  }

 private:
  Touches touches_;
};

Touch placed(Touch use, int thread_node, int page_node) {
  use.thread_node = static_cast<std::int16_t>(thread_node);
  use.page_node = static_cast<std::int16_t>(page_node);
  return use;
}

}  // namespace

std::optional<double> Locality::local_share() const {
  if (uses.empty()) return std::nullopt;
  struct Tally {
    double local = 0;
    double all = 0;
  };
  std::map<int, Tally> tallies;
  for (const Touch& use : uses) {
    Tally& tally = tallies[weighs_threads_alike ? use.thread : 0];
    ++tally.all;
    if (use.thread_node == use.page_node) ++tally.local;
  }
  double sum = 0;
  for (const auto& [thread, tally] : tallies) sum += tally.local / tally.all;
  return sum / static_cast<double>(tallies.size());
}

std::size_t Locality::count_thread_nodes() const {
  std::set<int> nodes;
  for (const Touch& use : uses) nodes.insert(use.thread_node);
  return nodes.size();
}

bool Locality::is_spread() const {
  std::map<int, std::size_t> on_node;
  std::size_t most = 0;
  for (const Touch& use : uses) most = std::max(most, ++on_node[use.page_node]);
  return !uses.empty() && static_cast<double>(most * count_thread_nodes()) <=
                              kMostImbalance * static_cast<double>(uses.size());
}

Locality measure_locality(const Touches& uses) {
  Locality locality{uses};
  std::erase_if(locality.uses, [](const Touch& use) { return use.page_node < 0; });
  return locality;
}

ThreadNodes::ThreadNodes(const std::set<int>& workers, const Mapping& mapping)
    : nodes_(mapping.near_banks()) {
  const Seating seats = mapping.seat(std::max(1, static_cast<int>(workers.size())));
  std::size_t index = 0;
  for (const int worker : workers)
    node_of_worker_[worker] = mapping.bank_of(seats[index++].cluster);
}

ThreadNodes::ThreadNodes(const std::set<int>& workers) : nodes_(workers.begin(), workers.end()) {
  for (const int worker : workers) node_of_worker_[worker] = worker;
}

int ThreadNodes::node_of(int thread) const {
  if (node_of_worker_.contains(thread)) return node_of_worker_.at(thread);
  return node_of_worker_.empty() ? 0 : node_of_worker_.begin()->second;
}

Locality predict_first_touch(const Touches& uses, const Touches& first_touches, Bytes page_size,
                             const ThreadNodes& nodes) {
  std::map<std::uint32_t, Touches> by_block;
  for (const Touch& touch : first_touches) by_block[touch.block].push_back(touch);
  std::map<std::uint32_t, Filling> fillings;
  for (const auto& [block, touches] : by_block) fillings.emplace(block, touches);
  if (fillings.empty()) return {};

  // Only a site's first blocks are seen being filled. If those were hardly used, as with an array
  // that is allocated anew in each step, the later ones are taken to be filled like them.
  const auto known =
      std::ranges::count_if(uses, [&](const Touch& use) { return fillings.contains(use.block); });
  const bool has_enough_known =
      static_cast<std::size_t>(known) >= std::min(kLeastUses, uses.size());
  const Filling* typical = &fillings.begin()->second;
  std::map<int, const Filling*> filled_by;
  for (const auto& [block, touches] : by_block)
    filled_by[touches.front().thread] = &fillings.at(block);

  Locality locality;
  for (const Touch& use : uses) {
    const bool is_known = fillings.contains(use.block);
    if (!is_known && has_enough_known) continue;
    const Filling* like = filled_by.contains(use.thread) ? filled_by.at(use.thread) : typical;
    const Filling& filling = is_known ? fillings.at(use.block) : *like;
    locality.uses.push_back(placed(use, nodes.node_of(use.thread),
                                   nodes.node_of(filling.first_toucher(use, page_size))));
  }
  return locality;
}

Locality predict_interleaving(const Touches& uses, const ThreadNodes& nodes) {
  if (nodes.nodes().empty()) return {};
  Locality locality;
  std::map<int, std::size_t> turns;
  for (const Touch& use : uses) {
    // Taking the nodes in turn gives the true shares, whichever pages were sampled.
    const int node = nodes.nodes()[turns[use.thread]++ % nodes.nodes().size()];
    locality.uses.push_back(placed(use, nodes.node_of(use.thread), node));
  }
  return locality;
}

}  // namespace numagauge::profiling
