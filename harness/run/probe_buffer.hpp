// A probe's memory: bound to its nodes, kept from sample to sample, and checked around each.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "harness/run/trial.hpp"
#include "placement/pages/census.hpp"
#include "placement/pages/memory_budget.hpp"

namespace numagauge::microbench {

struct BufferSpec {
  NodeWeights nodes;
  Bytes size = 0;
  PageKind pages = PageKind::base;

  Demand demand() const;
};

// Throws Invalid unless the pages are on these nodes. Returns the node that holds the most.
int check_pages(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages);

class ProbeBuffer {
 public:
  // The batch's arena for this use and site. `fill` gives a new one its content.
  static std::shared_ptr<ProbeBuffer> kept(Trial& trial, const Machine& machine,
                                           const std::string& use, const BufferSpec& site,
                                           const std::function<void(ProbeBuffer&)>& fill);
  // Throws Skipped if it does not fit just now.
  ProbeBuffer(const Machine& machine, const BufferSpec& site);

  std::span<std::byte> bytes() const { return buffer_.bytes().first(site_.size); }
  // Calls `work` on pieces of a range of the arena, with each one's offset. A large range is shared
  // among cores beside its node, since one core would take minutes over a large machine's set.
  void in_pieces(std::span<std::byte> range,
                 const std::function<void(std::span<std::byte>, Bytes offset)>& work) const;
  static constexpr std::size_t kMostWriters = 16;
  double huge_fraction() const;

  int check() const { return check_pages(bytes(), site_.nodes, site_.pages); }

  // Where the last sample stopped, in the user's own terms.
  std::uint64_t position = 0;

 private:
  BufferSpec site_;
  Buffer buffer_;
  std::vector<int> near_cpus_;
  mutable std::optional<double> huge_fraction_;
};

}  // namespace numagauge::microbench
