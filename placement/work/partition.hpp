// An application's data is a sequence of equal units: rows, planes or blocks. Each thread has a
// slice of them, and the slices of a cluster's threads make up that cluster's part.
#pragma once

#include <cstddef>
#include <vector>

#include "placement/work/support/parts.hpp"
#include "topology/mapping.hpp"

namespace numagauge {

struct Partition {
  // Parts follow each cluster's share of the threads.
  static Partition even(std::size_t units, const Seating& seats);
  // One size for each cluster that has threads.
  static Partition with_sizes(const std::vector<std::size_t>& sizes, const Seating& seats);

  std::size_t units() const { return slices.back().end; }
  std::size_t part_of(std::size_t unit) const;

  std::vector<Part> parts;
  std::vector<Units> slices;  // by thread
};

inline constexpr unsigned kAllArrays = ~0U;

// One run of a work item.
struct Visit {
  Units units;
  int cluster = 0;
  unsigned arrays = kAllArrays;  // a bit for each array that it worked on
};

// The preferred number of units in a work item, lowered until each thread has so many items that
// an idle cluster finds some to steal.
std::size_t stealable_grain(const Partition& partition, std::size_t preferred);

}  // namespace numagauge
