// Explicit huge pages, which come from a pool that the administrator has reserved on each node.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "placement/pages/memory_budget.hpp"

namespace numagauge {

// Why the host's pools cannot meet the demand just now, with the remedy; nothing if they can.
std::optional<std::string> hugetlb_refusal(const Demand& demand, PageKind pages);

// Takes the range's pages from the pool. Throws Skipped if the kernel withholds one, as a cgroup's
// limit makes it do.
void claim_hugetlb_pages(std::span<std::byte> range, PageKind pages);

}  // namespace numagauge
