#pragma once

#include <cstddef>
#include <span>

namespace numagauge::microbench {

// Drops the range from every cache of the machine, so that a later sample cannot find there what
// filling it, or an earlier sample, left behind. A sample may move fewer bytes than a last-level
// cache holds. It does nothing on processors other than x86-64 and AArch64.
void evict(std::span<const std::byte> range);

}  // namespace numagauge::microbench
