// What the kernel counts for anyone, with no counters and no privilege.
#pragma once

#include <vector>

#include "results/records/records.hpp"

namespace numagauge {

// Page faults are this process's and its children's; the others are the whole machine's.
class KernelCounts {
 public:
  explicit KernelCounts(std::vector<int> nodes) : nodes_(std::move(nodes)), start_(read()) {}

  // Since construction. What the kernel does not count is absent.
  std::vector<Measure> since() const;

 private:
  std::vector<Measure> read() const;

  std::vector<int> nodes_;
  std::vector<Measure> start_;
};

}  // namespace numagauge
