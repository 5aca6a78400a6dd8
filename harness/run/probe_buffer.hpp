// A probe's memory. It is bound to its nodes, and the harness checks it around every sample.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "placement/pages/census.hpp"
#include "placement/pages/memory_budget.hpp"

namespace numagauge {

struct BufferSpec {
  NodeWeights nodes;
  Bytes size = 0;
  PageKind pages = PageKind::base;

  Demand demand() const;
  // Why it does not fit the free memory just now, if it does not.
  std::optional<std::string> refusal(const Machine& machine) const;
};

// All of a buffer on one node.
inline NodeWeights on_node(int node) { return {{node, 1}}; }

// Throws Invalid unless the pages are on these nodes. Returns the node that holds the most.
int check_pages(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages);

class ProbeBuffer {
 public:
  // More cores than this would only wait for the node's memory controller.
  static constexpr std::size_t kMostWriters = 16;

  // Maps, touches and binds. Throws Skipped if the memory is not free.
  ProbeBuffer(const Machine& machine, const BufferSpec& spec);

  const BufferSpec& spec() const { return spec_; }
  std::span<std::byte> bytes() const { return buffer_.bytes().first(spec_.size); }

  // Calls `write` for each number below `pieces`, in roughly rising order, on cores beside the
  // buffer's node. One core would take minutes over a large machine's set. `write` must not throw.
  void write_in_parallel(std::size_t pieces, const std::function<void(std::size_t)>& write) const;
  // The same for the pieces of a range of the buffer; `write` gets each one's offset in the range.
  void write_in_parallel(std::span<std::byte> range,
                         const std::function<void(std::span<std::byte>, Bytes)>& write) const;

  // The share that the kernel really backs with huge pages.
  double huge_fraction() const;
  // Throws Invalid unless the pages are where they belong. Returns the node that holds the most.
  int check() const { return check_pages(bytes(), spec_.nodes, spec_.pages); }
  // For a probe that moves the pages itself: from now on they belong on these nodes.
  void expect_on(NodeWeights nodes) { spec_.nodes = std::move(nodes); }

  // How far earlier samples have come, so that the next does not meet what they left in the
  // caches. The probe chooses the unit.
  std::uint64_t position = 0;

 private:
  BufferSpec spec_;
  Buffer buffer_;
  std::vector<int> near_cpus_;
  mutable std::optional<double> huge_fraction_;
};

}  // namespace numagauge
