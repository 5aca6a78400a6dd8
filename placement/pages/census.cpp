#include "placement/pages/census.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace numagauge {

Census::Census(std::span<std::byte> range, std::size_t most_pages) : size_(range.size()) {
  constexpr std::size_t kBatch = 16384;
  const Bytes page = base_page_size();
  const Bytes pages = divide_up(size_, page);
  const Bytes pages_per_step = pages <= most_pages ? 1 : divide_up(pages, most_pages);
  step_ = pages_per_step * page;
  std::vector<void*> batch;
  for (Bytes first = 0; first < pages;) {
    for (batch.clear(); batch.size() < kBatch && first < pages; first += pages_per_step) {
      // A fixed stride could fall in step with an interleave.
      batch.push_back(&range[std::min(first + mix(first) % pages_per_step, pages - 1) * page]);
    }
    for (const int node : nodes_of_pages(batch)) nodes_.push_back(static_cast<std::int16_t>(node));
  }
}

void Census::count(Bytes offset, Bytes size, NodeBytes& into) const {
  const Bytes end = offset + size;
  while (offset < end) {
    std::size_t index = offset / step_;
    const int node = nodes_[index];
    while (index * step_ < end && nodes_[index] == node) ++index;
    const Bytes next = std::min(end, index * step_);
    into[node] += next - offset;
    offset = next;
  }
}

NodeBytes Census::count() const {
  NodeBytes bytes;
  count(0, size_, bytes);
  return bytes;
}

Bytes Census::moved_since(const Census& earlier) const {
  Bytes moved = 0;
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const int before = earlier.nodes_[index];
    if (before != kNowhere && nodes_[index] != kNowhere && before != nodes_[index]) moved += step_;
  }
  return moved;
}

Bytes total(const NodeBytes& bytes) {
  Bytes sum = 0;
  for (const auto& [node, amount] : bytes) sum += amount;
  return sum;
}

Bytes misplaced(const NodeBytes& found, const NodeWeights& wanted, Bytes stripe) {
  Bytes weights = 0;
  for (const auto& [node, weight] : wanted) weights += weight;
  const Bytes per_weight = divide_up(total(found), std::max<Bytes>(weights, 1)) + stripe;
  Bytes astray = 0;
  for (const auto& [node, amount] : found) {
    const Bytes allowed = wanted.contains(node) ? per_weight * wanted.at(node) : 0;
    astray += amount - std::min(amount, allowed);
  }
  return astray;
}

std::string describe(const NodeBytes& bytes) {
  const auto all = static_cast<double>(total(bytes));
  std::vector<std::string> shares;
  for (const auto& [node, amount] : bytes) {
    shares.push_back(
        fmt::format("{:.0f}% {}", 100 * static_cast<double>(amount) / all,
                    node == kNowhere ? "not resident" : fmt::format("on node {}", node)));
  }
  return join(shares);
}

}  // namespace numagauge
