// How a working set compares with the caches.
#pragma once

#include "topology/mapping.hpp"

namespace numagauge {

// Caches that hold a quarter of a set serve next to none of a walk through all of it.
inline constexpr Bytes kMemorySizedFactor = 4;
// At least that many times all the caches that these threads can reach.
Bytes memory_sized(const Machine& machine, const Seating& seats);
// The caches hold the working set, or enough of it to hide where its pages are.
bool is_cache_resident(Bytes size, const Machine& machine, const Seating& seats);
// They do not hold it, but it is so far under memory-sized that they serve a part of it.
bool is_partly_cached(Bytes size, const Machine& machine, const Seating& seats);

}  // namespace numagauge
