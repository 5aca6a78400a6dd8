#include "placement/work/support/parts.hpp"

namespace numagauge {

std::vector<Part> empty_parts(const Seating& seats) {
  std::vector<Part> parts;
  for (std::size_t thread = 0; thread < seats.size(); ++thread) {
    const int cluster = seats[thread].cluster;
    const bool starts_part = parts.empty() || parts.back().cluster != cluster;
    if (starts_part) parts.push_back({.cluster = cluster, .threads = {thread, thread}});
    ++parts.back().threads.end;
  }
  return parts;
}

}  // namespace numagauge
