// What this kernel offers for placing pages.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace numagauge {

// `huge` pages are transparent ones. The hugetlb kinds come from a pool that the administrator has
// reserved, and only the probes use them.
enum class PageKind { base, huge, hugetlb_2m, hugetlb_1g };
inline const Names<PageKind> kPageKindNames{"page kind", {"base", "huge"}};
inline const Names<PageKind> kProbePageKindNames{"page kind",
                                                 {"base", "huge", "hugetlb-2m", "hugetlb-1g"}};
constexpr bool is_hugetlb(PageKind kind) {
  return kind == PageKind::hugetlb_2m || kind == PageKind::hugetlb_1g;
}

Bytes base_page_size();
Bytes page_size(PageKind kind);
// The choice in brackets in one of the files of /sys/kernel/mm/transparent_hugepage, or
// "unavailable".
std::string huge_page_setting(const std::string& file);

// Each refusal gives a cause and a remedy, or nothing if the feature works.
std::optional<std::string> huge_page_refusal();
// The kernel's balancer, between ordinary nodes.
std::optional<std::string> balancer_refusal();
// The calls mbind and move_pages, which containers deny.
std::optional<std::string> placement_refusal();

// The node that all pages must be on, if this process can have memory on only one.
std::optional<int> sole_node();
// The node of the CPU that the caller runs on, by the kernel's word. Safe in a signal handler.
int current_node();

inline constexpr int kNowhere = -1;
// The node of each page; kNowhere for one that is absent or awaits a balancing fault. Throws Error
// if the kernel will not say.
std::vector<int> nodes_of_pages(std::span<void*> pages);
// Moves the pages that are not on the node yet, and returns how many moving system calls that took.
// It reports no failure: a census tells what came of it. Safe in a signal handler.
std::size_t move_to_node(std::span<std::byte> range, int node);

}  // namespace numagauge
