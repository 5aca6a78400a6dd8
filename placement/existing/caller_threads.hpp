// The threads that the program's next parallel loop would have, and where they run.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

// A snapshot. It changes nothing about the threads.
class CallerThreads {
 public:
  // Asks each thread. Throws Error inside a parallel region.
  CallerThreads();

  // A cluster for each node on which the program may run.
  const Mapping& mapping() const { return *mapping_; }
  std::size_t size() const { return threads_.size(); }
  // Where each thread was seen, in the order of their numbers.
  Seating seats() const;
  // Throws Error unless every thread is confined to one node, so that its seat means something.
  void check_bound() const;
  // Whether there are more threads than CPUs for them.
  bool share_cpus() const;
  // Throws Error if a thread could not survive a fault on this memory.
  static void check_can_fault_on(std::span<std::byte> range);

 private:
  struct Thread {
    std::vector<int> allowed_cpus;
    int cpu = 0;
  };

  std::vector<Thread> threads_;
  std::shared_ptr<const Mapping> mapping_;
};

}  // namespace numagauge
