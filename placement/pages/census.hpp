// Where pages really are, by the kernel's word.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "placement/pages/buffer.hpp"

namespace numagauge {

// Bytes by node id, with kNowhere for pages that the kernel could not place.
using NodeBytes = std::map<int, Bytes>;

// A snapshot, which keeps no reference to the range. Offsets count from the range's start.
class Census {
 public:
  // Asks about every page, or about `most_pages` spread evenly over the range. Throws Error if
  // the kernel will not say.
  explicit Census(std::span<std::byte> range, std::size_t most_pages = SIZE_MAX);

  int node_at(Bytes offset) const { return nodes_[offset / step_]; }
  // Adds the bytes of a stretch to their nodes.
  void count(Bytes offset, Bytes size, NodeBytes& into) const;
  NodeBytes count() const;
  // Bytes that both saw, on different nodes.
  Bytes moved_since(const Census& earlier) const;

 private:
  Bytes size_;
  Bytes step_;                       // the bytes for which one sampled page stands
  std::vector<std::int16_t> nodes_;  // by step
};

Bytes total(const NodeBytes& bytes);
// The bytes that would have to move for `found` to match the weights. Each node may exceed its
// share by one round of stripes, since a range can end anywhere in a round.
Bytes misplaced(const NodeBytes& found, const NodeWeights& wanted, Bytes stripe);
// "75% on node 0, 25% on node 2"
std::string describe(const NodeBytes& bytes);

// A policy keeps its promise while no more than this share of its pages is astray.
inline constexpr double kTolerance = 0.01;
// Says what is wrong with the named array, if more than that share of what was found is astray.
std::optional<std::string> broken_promise(std::string_view name, Bytes astray,
                                          const NodeBytes& found);

}  // namespace numagauge
