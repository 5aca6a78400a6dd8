#include "placement/existing/page_plan.hpp"

#include <algorithm>
#include <cstdint>

#include "placement/pages/huge_pages.hpp"
#include "placement/work/support/parts.hpp"

namespace numagauge {
namespace {

struct Turn {
  int node = 0;
  Bytes left = 0;  // until the next node's turn
};

Turn turn_at(const std::byte* address, const NodeWeights& nodes, Bytes stripe) {
  Bytes into_round = reinterpret_cast<std::uintptr_t>(address) % (stripe * total_weight(nodes));
  auto node = nodes.begin();
  while (into_round >= stripe * node->second) {
    into_round -= stripe * node->second;
    ++node;
  }
  return {node->first, stripe * node->second - into_round};
}

}  // namespace

std::span<std::byte> static_share(std::span<std::byte> array, std::size_t thread,
                                  std::size_t threads) {
  const Units share = Units{0, array.size()}.piece(thread, threads);
  return array.subspan(share.begin, share.size());
}

PagePlan::PagePlan(std::span<std::byte> array, Bytes page, Bytes stripe,
                   const std::vector<NodeWeights>& nodes_by_thread)
    : pages_(whole_pages_in(array, page)), stripe_(stripe) {
  Bytes begin = 0;
  for (std::size_t thread = 0; thread < nodes_by_thread.size(); ++thread) {
    const std::span<std::byte> share = static_share(array, thread, nodes_by_thread.size());
    const std::byte* share_end = std::max(share.data() + share.size(), pages_.data());
    const Bytes nearest_border = (offset_of(share_end) + page / 2) / page * page;
    const Bytes end = std::min<Bytes>(nearest_border, pages_.size());
    if (end == begin) continue;

    const NodeWeights& nodes = nodes_by_thread[thread];
    if (!stretches_.empty() && stretches_.back().nodes == nodes) {
      begin = offset_of(stretches_.back().bytes.data());
      stretches_.pop_back();
    }
    stretches_.push_back({pages_.subspan(begin, end - begin), nodes});
    begin = end;
  }
}

void PagePlan::for_each_run(std::span<std::byte> within,
                            const std::function<void(std::span<std::byte>, int)>& visit) const {
  for (const auto& [bytes, nodes] : stretches_) {
    std::byte* at = std::max(bytes.data(), within.data());
    const std::byte* end = std::min(bytes.data() + bytes.size(), within.data() + within.size());
    while (at < end) {
      const Turn turn = turn_at(at, nodes, stripe_);
      const Bytes rest = end - at;
      const Bytes size = nodes.size() == 1 ? rest : std::min(rest, turn.left);
      visit({at, size}, turn.node);
      at += size;
    }
  }
}

std::vector<std::span<std::byte>> PagePlan::frames_to_split() const {
  const Bytes frame = page_size(PageKind::huge);
  std::vector<Bytes> cuts;
  for (const auto& [bytes, nodes] : stretches_) {
    cuts.push_back(offset_of(bytes.data()));
    const bool mixes_nodes_in_frames = nodes.size() > 1 && stripe_ < frame;
    if (!mixes_nodes_in_frames) continue;
    const std::span<std::byte> frames = whole_pages_in(bytes, frame);
    for (Bytes middle = frame / 2; middle < frames.size(); middle += frame)
      cuts.push_back(offset_of(frames.data()) + middle);
  }
  cuts.push_back(pages_.size());
  return huge_frames_cut_at(pages_, cuts);
}

Demand PagePlan::growth(const Census& census) const {
  Demand wanted;
  for (const auto& [bytes, nodes] : stretches_) add_demand(wanted, nodes, bytes.size());
  NodeBytes found = census.count();
  for (auto& [node, size] : wanted) size -= std::min(size, found[node]);
  return wanted;
}

Bytes PagePlan::astray(const Census& census) const {
  Bytes sum = 0;
  for (const auto& [bytes, nodes] : stretches_) {
    NodeBytes found;
    census.count(offset_of(bytes.data()), bytes.size(), found);
    sum += misplaced(found, nodes, stripe_);
  }
  return sum;
}

}  // namespace numagauge
