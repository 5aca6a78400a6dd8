// The victim and the aggressors of the interference paper, and where they can stand.
#pragma once

#include <string>
#include <vector>

#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"
#include "microbench/support/traffic.hpp"

namespace numagauge::microbench {

// In the paper's cases the victim reads words in order or at random, and the aggressors copy 100 MB
// blocks or read 64 bytes at random in 128 MB.
enum class Reads { sequential, random };
// The stride of the victim's chain.
inline Bytes stride_of(Reads reads) {
  return reads == Reads::sequential ? sizeof(std::uint32_t) : Chain::kShuffled;
}

enum class Neighbour { sibling, same_cache, same_bank, remote_same_bank, remote_own_bank };
inline const Names<Neighbour> kNeighbourNames{
    "neighbour", {"sibling", "same-cache", "same-bank", "remote-same-bank", "remote-own-bank"}};
inline const Axis<int> kAggressors =
    integer_axis("aggressors", "how many cores interfere", 0, kMostThreads);

// The CPUs on which aggressors of one kind can run.
struct Neighbourhood {
  std::vector<int> cpus;
  int node = 0;         // of their memory
  std::string lacking;  // why there are no such CPUs, if there are none

  int size() const { return static_cast<int>(cpus.size()); }
  // The victim's seat, and then those of so many aggressors.
  Seating seats_beside(const Seating& victim, int aggressors) const;
};
Neighbourhood neighbours_of(const Machine& machine, int victim_cpu, int victim_node,
                            Neighbour kind);
// Other whole cores of the victim's node, nearest first.
Neighbourhood node_mates(const Machine& machine, int victim_cpu, int victim_node);

// For threads 1 to `count` of a team. The memory is sized for the whole neighbourhood, so that all
// counts share it.
TrafficSpec aggressor_traffic(Probe& probe, Reads reads, const Neighbourhood& place, int count,
                              PageKind pages);
std::vector<Load> aggressor_loads(Traffic& traffic, Reads reads,
                                  double budget_bytes_per_second = 0);
// 0, 1, 2, 4 and so on up to `most`.
std::vector<int> counts_up_to(int most);

}  // namespace numagauge::microbench
