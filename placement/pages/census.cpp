#include "placement/pages/census.hpp"

#include <algorithm>

#include "base/random.hpp"

namespace numagauge {

Census::Census(std::span<std::byte> range, std::size_t most_pages) : size_(range.size()) {
  // Asking in batches keeps the list of addresses small beside a range of many gigabytes.
  constexpr std::size_t kPagesPerQuestion = 16384;
  const Bytes page = base_page_size();
  const Bytes pages = divide_up(size_, page);
  const Bytes pages_per_step = pages <= most_pages ? 1 : divide_up(pages, most_pages);
  step_ = pages_per_step * page;

  std::vector<void*> batch;
  for (Bytes first = 0; first < pages; first += pages_per_step) {
    // Each step is sampled at a random page, since a fixed one could fall in with an interleave.
    const Bytes sample = std::min(first + mix(first) % pages_per_step, pages - 1);
    batch.push_back(&range[sample * page]);
    const bool is_last_step = first + pages_per_step >= pages;
    if (batch.size() < kPagesPerQuestion && !is_last_step) continue;
    for (const int node : nodes_of_pages(batch)) nodes_.push_back(static_cast<std::int16_t>(node));
    batch.clear();
  }
}

// It adds whole runs of steps on one node, since each addition is a search in the map.
void Census::count(Bytes offset, Bytes size, NodeBytes& into) const {
  const Bytes end = offset + size;
  while (offset < end) {
    std::size_t step = offset / step_;
    const int node = nodes_[step];
    while (step * step_ < end && nodes_[step] == node) ++step;
    const Bytes run_end = std::min(end, step * step_);
    into[node] += run_end - offset;
    offset = run_end;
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
    const int now = nodes_[index];
    if (before != kNowhere && now != kNowhere && before != now) moved += step_;
  }
  return moved;
}

Bytes total(const NodeBytes& bytes) {
  Bytes sum = 0;
  for (const auto& [node, amount] : bytes) sum += amount;
  return sum;
}

Bytes misplaced(const NodeBytes& found, const NodeWeights& wanted, Bytes stripe) {
  const Bytes all_weights = std::max<Bytes>(total_weight(wanted), 1);
  const Bytes per_weight = divide_up(total(found), all_weights) + stripe;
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
    const std::string place = node == kNowhere ? "not resident" : fmt::format("on node {}", node);
    shares.push_back(fmt::format("{:.0f}% {}", 100 * static_cast<double>(amount) / all, place));
  }
  return join(shares);
}

std::optional<std::string> broken_promise(std::string_view name, Bytes astray,
                                          const NodeBytes& found) {
  const auto all = static_cast<double>(std::max<Bytes>(total(found), 1));
  const double astray_share = static_cast<double>(astray) / all;
  if (astray_share <= kTolerance) return std::nullopt;
  return fmt::format("{:.0f}% of the {} was not where the policy puts it (found {})",
                     100 * astray_share, name, describe(found));
}

}  // namespace numagauge
