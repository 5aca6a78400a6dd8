#include "placement/work/partition.hpp"

#include <algorithm>

namespace numagauge {

Partition Partition::with_sizes(const std::vector<std::size_t>& sizes, const Seating& seats) {
  Partition partition{empty_parts(seats), {}};
  std::size_t next = 0;
  for (std::size_t index = 0; index < partition.parts.size(); ++index) {
    Part& part = partition.parts[index];
    part.units = {next, next + sizes.at(index)};
    next = part.units.end;
    for (std::size_t member = 0; member < part.threads.size(); ++member) {
      partition.slices.push_back(part.units.piece(member, part.threads.size()));
    }
  }
  return partition;
}

Partition Partition::even(std::size_t units, const Seating& seats) {
  std::vector<std::size_t> sizes;
  for (const Part& part : empty_parts(seats)) {
    const std::size_t begin = units * part.threads.begin / seats.size();
    const std::size_t end = units * part.threads.end / seats.size();
    sizes.push_back(end - begin);
  }
  return with_sizes(sizes, seats);
}

std::size_t Partition::part_of(std::size_t unit) const {
  const auto ends_before_unit = [unit](const Part& part) { return part.units.end <= unit; };
  return std::partition_point(parts.begin(), parts.end(), ends_before_unit) - parts.begin();
}

std::size_t stealable_grain(const Partition& partition, std::size_t preferred) {
  // With the thesis's thresholds, raids begin at 8 items a thread.
  constexpr std::size_t kItemsPerThread = 12;
  const std::size_t coarsest = partition.units() / (kItemsPerThread * partition.slices.size());
  return std::max<std::size_t>(1, std::min(preferred, coarsest));
}

}  // namespace numagauge
