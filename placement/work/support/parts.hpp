// Ranges, and the threads and units that belong to one cluster.
#pragma once

#include <cstddef>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

// A half-open range of numbers: of units, but also of threads or of work items.
struct Units {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
  // The index-th of `count` nearly equal pieces.
  Units piece(std::size_t index, std::size_t count) const {
    return {begin + size() * index / count, begin + size() * (index + 1) / count};
  }
};

struct Part {
  int cluster = 0;
  Units threads;
  Units units;
};

// The clusters that have threads, still without units.
std::vector<Part> empty_parts(const Seating& seats);

}  // namespace numagauge
