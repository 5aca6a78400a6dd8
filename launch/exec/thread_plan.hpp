// Which CPUs a program's threads are to take.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "topology/mapping.hpp"

namespace numagauge {

// Threads that are neighbours in number are neighbours on the machine, so that few of the borders
// between their parts of the data are borders between nodes.
struct ThreadPlan {
  // Each CPU once, in the order in which threads take them as they are created. The first ones seat
  // the expected threads; the rest are for a program that starts more.
  std::vector<int> cpus;
  // OMP_PLACES, as one CPU for each place, and OMP_PROC_BIND.
  std::vector<int> places;
  std::string openmp_binding;
};

// Only CPUs in `usable` are taken. `threads` is the expected number; without one, an OpenMP runtime
// spreads as many as it starts, and other threads take a core each in the machine's order.
ThreadPlan plan_threads(const Mapping& mapping, const std::vector<int>& usable,
                        std::optional<int> threads, Binding binding);

}  // namespace numagauge
