#pragma once

#include <cstddef>
#include <cstdint>

namespace numagauge {

// xxHash's XXH3, which runs at the speed of memory and is the same on every machine. It finds
// accidental changes, not deliberate ones.
std::uint64_t checksum(const void* data, std::size_t size);

}  // namespace numagauge
