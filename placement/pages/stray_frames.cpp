#include "placement/pages/stray_frames.hpp"

#include <algorithm>

#include "placement/pages/census.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/pages/move_pages.hpp"

namespace numagauge {
namespace {

bool can_frames_stray() { return !sole_node() && !placement_refusal(); }

}  // namespace

void gather_frames(std::span<std::byte> range, const std::vector<int>& nodes) {
  if (nodes.empty() || range.empty() || !can_frames_stray()) return;
  const std::vector<std::span<std::byte>> frames = all_frames_in(range);
  std::vector<void*> first_pages;
  first_pages.reserve(frames.size());
  for (const std::span<std::byte> frame : frames) first_pages.push_back(frame.data());
  const std::vector<int> found = nodes_of_pages(first_pages);

  std::vector<std::span<std::byte>> strays;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const bool is_home = std::find(nodes.begin(), nodes.end(), found[index]) != nodes.end();
    if (!is_home && found[index] != kNowhere) strays.push_back(frames[index]);
  }
  move_runs_to_node(strays, nodes.front());
}

void even_out_frames(std::span<std::byte> range, const NodeWeights& nodes) {
  if (nodes.size() < 2 || range.empty() || !can_frames_stray()) return;
  const auto is_even = [&](const Census& census) {
    NodeBytes found = census.count();
    found.erase(kNowhere);
    return misplaced(found, nodes, stripe_size(range.size(), nodes, PageKind::huge)) == 0;
  };
  // One page stands for its frame, unless the kernel has filled the frame with base pages.
  const std::size_t frames = divide_up(range.size(), page_size(PageKind::huge));
  if (is_even(Census(range, frames)) || is_even(Census(range))) return;
  for (const auto& [node, runs] : stripes_by_node(range, nodes, PageKind::huge))
    move_runs_to_node(runs, node);
}

}  // namespace numagauge
