// Gives a page policy to an array that a program has allocated and filled by itself.
//
// Why this is harmless: the kernel moves pages behind the program's back, so addresses and content
// stay as they are whatever fails. Pages that the array shares with other data stay where they are.
#pragma once

#include <span>

#include "placement/existing/caller_threads.hpp"
#include "placement/existing/page_plan.hpp"
#include "placement/placement.hpp"

namespace numagauge {

// Throws Error for a null pointer or an impossible size.
std::span<std::byte> array_at(const void* data, std::size_t bytes);

// Throws InputError for a placement that needs more than pages moved.
Placement parse_pages_alone(std::string_view text, const Mapping& mapping);
// The same, and throws Error if these threads or this host cannot have it.
Placement parse_for_existing_arrays(std::string_view text, const CallerThreads& threads);

// It refers to the placement and the threads. The memory stays the caller's.
class ExistingArray {
 public:
  // Throws Error unless all of it is memory that can be moved. It changes nothing, except that the
  // array no longer awaits an earlier next-touch.
  ExistingArray(std::span<std::byte> bytes, const Placement& placement,
                const CallerThreads& threads, PageKind pages);

  // Moves the pages to where the policy starts them. Throws Skipped, with nothing moved, if a node
  // lacks the room, and Invalid if some pages would not move.
  void place() const;
  // Lets the policy's mover move the pages from wherever they are, if it has one.
  void release() const;
  // Throws Invalid if the pages are no longer where `place` put them.
  void check_promise() const;

  // The bytes that ought to be in transparent huge pages, and those that are.
  struct HugeBytes {
    Bytes wanted = 0;
    Bytes given = 0;
  };
  HugeBytes huge_bytes() const;

 private:
  // How the kernel backs the array.
  struct Backing {
    Bytes page = 0;
    std::span<std::byte> policy_range;

    bool has_explicit_huge_pages() const { return page > base_page_size(); }
  };

  static Backing examine(std::span<std::byte> bytes);
  PagePlan plan(const std::vector<NodeWeights>& nodes_by_thread) const;
  std::vector<NodeWeights> start_nodes_by_thread() const;
  void check_room() const;
  Bytes split(const std::vector<std::span<std::byte>>& frames) const;
  void move_pages_to_plan() const;
  void join_pages(const PagePlan& plan) const;
  std::optional<std::string> fault(Bytes excused) const;

  std::span<std::byte> bytes_;
  const PagePolicy& policy_;
  const CallerThreads& threads_;
  Backing backing_;
  PageKind pages_;
  PagePlan start_;
};

// Ends a next-touch on the array, and takes our memory policy off it. Throws Error if it is not
// mapped.
void let_go_of(std::span<std::byte> bytes);

// Of the array's bytes that the kernel could find, those on the node of the thread that a static
// loop gives them to.
struct Locality {
  Bytes local = 0;
  Bytes known = 0;

  // Throws Error if none was found.
  double fraction() const;
};
// Throws Error if the threads are not bound, or the array is not mapped. It touches no page.
Locality locality_of(std::span<std::byte> bytes, const CallerThreads& threads);

}  // namespace numagauge
