#include "topology/working_set.hpp"

#include <algorithm>

namespace numagauge {
namespace {

// A machine may report no caches at all, or only its small ones.
constexpr Bytes kLeastMemorySized = 64 * kMiB;

}  // namespace

Bytes memory_sized(const Machine& machine, const Seating& seats) {
  const Bytes uncached = kMemorySizedFactor * machine.cache_reach(cpus_of(seats));
  // Whole huge pages of the usual size.
  return round_up(std::max(uncached, kLeastMemorySized), 2 * kMiB);
}

bool is_cache_resident(Bytes size, const Machine& machine, const Seating& seats) {
  return size <= machine.cache_reach(cpus_of(seats));
}

bool is_partly_cached(Bytes size, const Machine& machine, const Seating& seats) {
  // A default size that is rounded to an image's or a volume's shape may fall this far short.
  constexpr double kRoundingShare = 0.875;
  const Bytes enough = machine.last_cache_known
                           ? kMemorySizedFactor * machine.cache_reach(cpus_of(seats))
                           : memory_sized(machine, seats);
  return !is_cache_resident(size, machine, seats) &&
         static_cast<double>(size) < kRoundingShare * static_cast<double>(enough);
}

}  // namespace numagauge
