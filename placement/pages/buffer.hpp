// Memory of our own, and the kernel's policies for where its pages go.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "placement/pages/kernel.hpp"

namespace numagauge {

// Relative amounts of memory, by node id.
using NodeWeights = std::map<int, int>;
Bytes total_weight(const NodeWeights& nodes);

// Owns a mapping of fresh, untouched memory, in whole pages of its kind and aligned to them.
class Buffer {
 public:
  // Throws Skipped if the kernel refuses the mapping.
  Buffer(Bytes size, PageKind pages);
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&&) = delete;
  ~Buffer();

  std::byte* data() const { return bytes_.data(); }
  Bytes size() const { return bytes_.size(); }
  std::span<std::byte> bytes() const { return bytes_; }
  PageKind pages() const { return pages_; }
  // The share that the kernel really backs with huge pages.
  double huge_fraction() const;

 private:
  std::span<std::byte> mapped_;  // with the margins
  std::span<std::byte> bytes_;
  PageKind pages_;
};

// Placing takes two steps around the first write, because a strict binding to a full node ends in
// SIGKILL. `steer` only states a preference; with no nodes, for that of the first thread to write.
// `hold` then moves what strayed and makes the binding strict. Both opt out of NUMA balancing.
// Where the kernel denies the call, they throw Skipped unless there is only one node. Any other
// failure is an Error.
void steer(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages);
void hold(std::span<std::byte> range, const NodeWeights& nodes);
// The unit in which `steer` deals a range out to several nodes.
Bytes stripe_size(Bytes range_size, const NodeWeights& nodes, PageKind pages);
// The stretches of a range that `steer` sends to each of several nodes.
using StripesByNode = std::map<int, std::vector<std::span<std::byte>>>;
StripesByNode stripes_by_node(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages);

// Writes a zero to every page.
void touch(std::span<std::byte> range);

}  // namespace numagauge
