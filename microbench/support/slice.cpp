#include "microbench/support/slice.hpp"

#include <algorithm>

#include "microbench/support/eviction.hpp"

namespace numagauge::microbench {
namespace {

// Large arrays start this far apart within a page. At the same offset, their elements would fall
// into the same cache sets and alias in the load queue.
constexpr Bytes kArraySkew = 3 * kStreamGrain;
constexpr Bytes kAliasingPeriod = 4096;

Bytes array_size(Bytes buffer_size, Operation operation) {
  const Bytes size = buffer_size / arrays_of(operation) / kStreamGrain * kStreamGrain;
  if (arrays_of(operation) == 1 || size <= kMiB) return size;
  return size - (size + kArraySkew) % kAliasingPeriod;
}

}  // namespace

Slice::Slice(ProbeBuffer& buffer, Operation operation, std::size_t index, std::size_t count)
    : buffer_(&buffer), operation_(operation) {
  Run arrays{.bytes = array_size(buffer.bytes().size(), operation)};
  for (std::size_t array = 0; array < arrays_of(operation); ++array)
    arrays.arrays[array] = buffer.bytes().data() + array * arrays.bytes;
  const Bytes grains = arrays.bytes / kStreamGrain;
  const Bytes begin = grains * index / count * kStreamGrain;
  const Bytes end = grains * (index + 1) / count * kStreamGrain;
  whole_ = part_of(arrays, begin, end - begin);
  restart();
}

void Slice::restart() {
  offset_ = round_up(buffer_->position, kStreamGrain) % whole_.bytes;
  covered_ = 0;
}

Run Slice::peek(Bytes length) const {
  return part_of(whole_, offset_, std::min(length, whole_.bytes - offset_));
}

Run Slice::next(Bytes length) {
  const Run run = peek(length);
  covered_ += run.bytes;
  offset_ += run.bytes;
  if (offset_ == whole_.bytes) offset_ = 0;
  return run;
}

void Slice::evict_covered(Bytes most) const {
  const Bytes length = std::min({covered_, most, whole_.bytes});
  const Bytes before_offset = std::min(length, offset_);
  const Bytes before_end = length - before_offset;
  for (std::size_t array = 0; array < arrays_of(operation_); ++array) {
    if (!is_source(operation_, array)) continue;
    const std::span<const std::byte> bytes(whole_.arrays[array], whole_.bytes);
    evict(bytes.first(offset_).last(before_offset));
    evict(bytes.last(before_end));
  }
}

}  // namespace numagauge::microbench
