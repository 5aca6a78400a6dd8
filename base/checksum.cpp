#include "base/checksum.hpp"

#include <xxhash.h>

namespace numagauge {

std::uint64_t checksum(const void* data, std::size_t size) { return XXH3_64bits(data, size); }

}  // namespace numagauge
