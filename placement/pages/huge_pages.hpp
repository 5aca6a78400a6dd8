// Transparent huge pages in an array. A frame is an aligned stretch of addresses that one huge page
// could fill.
#pragma once

#include <span>
#include <vector>

#include "placement/pages/kernel.hpp"

namespace numagauge {

// With fewer huge pages than this, the TLB misses of the rest begin to show in a latency.
inline constexpr double kLeastHugeFraction = 0.9;

// The choice of the benchmarks and of the libraries alike: huge pages, unless the clusters' parts
// of the array would have so few that their rounding outweighs them.
PageKind usual_pages(Bytes array_size, int clusters);

// The pages of this size that lie wholly in the range, and those that hold any of it.
std::span<std::byte> whole_pages_in(std::span<std::byte> range, Bytes page);
std::span<std::byte> pages_around(std::span<std::byte> range, Bytes page);

// The range's share of each frame that one of the offsets falls inside of. The offsets ascend.
std::vector<std::span<std::byte>> huge_frames_cut_at(std::span<std::byte> range,
                                                     const std::vector<Bytes>& offsets);
// The range's share of every frame.
std::vector<std::span<std::byte>> all_frames_in(std::span<std::byte> range);

// For untouched memory of our own: it will get base pages.
void forbid_huge_pages(std::span<std::byte> range);

// These two keep the content, and leave no setting behind.
// Breaks up the huge page, if there is one, of which `page` is a base page. It returns false if the
// kernel will not: before Linux 5.4, and for locked memory.
bool split_huge_page(std::byte* page);
// Turns the range's whole frames into huge pages, each on the node that holds most of it. It does
// nothing before Linux 6.1, where the program has forbidden them, or when none are free.
void join_into_huge_pages(std::span<std::byte> range);

}  // namespace numagauge
