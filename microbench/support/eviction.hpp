#pragma once

#include <cstddef>
#include <span>

namespace numagauge::microbench {

#if defined(__x86_64__) || defined(__aarch64__)
inline constexpr bool kCanEvict = true;
#else
inline constexpr bool kCanEvict = false;
#endif

// Drops the range from every cache of the machine, so that a later sample cannot find there what
// filling it, or an earlier sample, left behind. A sample may move fewer bytes than a last-level
// cache holds. It does nothing without kCanEvict.
void evict(std::span<const std::byte> range);

}  // namespace numagauge::microbench
