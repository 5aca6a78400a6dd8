// What this kernel offers for placing pages.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/names.hpp"

namespace numagauge {

enum class PageKind { base, huge };
inline const Names<PageKind> kPageKindNames{"page kind", {"base", "huge"}};

Bytes base_page_size();
Bytes page_size(PageKind kind);
// The choice in brackets in one of the files of /sys/kernel/mm/transparent_hugepage.
std::string huge_page_setting(const std::string& file);
// Why there are no transparent huge pages, if there are none.
std::optional<std::string> huge_page_refusal();
// Why the balancer will not move pages between ordinary nodes, if it will not.
std::optional<std::string> balancer_refusal();
// Why mbind or move_pages is unusable, if it is: containers deny them.
std::optional<std::string> placement_refusal();
// The node that all pages must be on, if this process can have memory on only one.
std::optional<int> sole_node();

// The node of the CPU that the caller runs on, by the kernel's word. Safe in a signal handler.
int current_node();

inline constexpr int kNowhere = -1;
// The node of each page; kNowhere for one that is absent or awaits a balancing fault.
std::vector<int> nodes_of_pages(std::span<void*> pages);
// Moves whole pages, in batches. Safe in a signal handler. The census tells what came of it.
void move_to_node(std::span<std::byte> range, int node);

}  // namespace numagauge
