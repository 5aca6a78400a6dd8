#include "launch/profile/remedy.hpp"

#include <numaif.h>

#include <algorithm>

namespace numagauge::profiling {
namespace {

// A part under this size is mostly in huge pages that it shares with its neighbours.
constexpr Bytes kLeastPartForHugePages = 2 * kHugePage;
// An array was filled by its users if this share of the uses are of pages that the user touched
// first.
constexpr double kFilledByUsersShare = 0.8;
// A larger array is not worth a copy on each node.
constexpr Bytes kLargestReplica = 4 * kGiB;

constexpr std::string_view kHowToHaveSmallPages =
    "call madvise(MADV_NOHUGEPAGE) on it before it is filled";

std::string threads_in_words(std::size_t count) {
  return count == 1 ? "one thread" : count_of(count, "thread");
}

std::string use_in_words(const Allocation& allocation) {
  const Usage& usage = allocation.usage;
  const std::string users = threads_in_words(usage.parts.size());
  switch (usage.pattern) {
    case Pattern::unused:
      return allocation.rounds_watched == 0 ? "not watched in use" : "not seen in use";
    case Pattern::one_user:
      if (allocation.blocks > 1 && usage.parts.size() > 1)
        return fmt::format("used by {}, each with blocks of its own", users);
      return fmt::format("used by thread {}",
                         std::ranges::max_element(usage.parts, {}, &Part::uses)->thread);
    case Pattern::partitioned:
      if (usage.is_in_blocks) return fmt::format("used in {} blocks", usage.parts.size());
      return fmt::format("used by {}, each in several pieces", users);
    case Pattern::shared:
      return fmt::format("{} all over by {}", usage.is_written ? "read and written" : "read",
                         users);
  }
  return "";
}

bool has_placing_policy(const Allocation& allocation) {
  return allocation.policy != MPOL_DEFAULT && allocation.policy != MPOL_LOCAL;
}

bool was_filled_by_its_users(const Allocation& allocation) {
  std::set<int> threads = allocation.first_touchers();
  for (const Part& part : allocation.usage.parts) threads.insert(part.thread);
  const Locality own = predict_first_touch(allocation.usage.uses, allocation.first_touches,
                                           kSmallPage, ThreadNodes(threads));
  return own.local_share().value_or(0) >= kFilledByUsersShare;
}

bool have_users_moved(const Allocation& allocation) {
  std::map<int, std::set<int>> nodes_of_thread;
  for (const Touches* touches : {&allocation.first_touches, &allocation.usage.uses}) {
    for (const Touch& touch : *touches) nodes_of_thread[touch.thread].insert(touch.thread_node);
  }
  return std::ranges::any_of(nodes_of_thread,
                             [](const auto& entry) { return entry.second.size() > 1; });
}

Bytes part_size_of(const Allocation& allocation) {
  return allocation.usage.uses.front().block_size / allocation.usage.parts.size();
}

bool is_too_fine_for_huge_pages(const Allocation& allocation) {
  return allocation.may_have_huge_pages && allocation.usage.pattern == Pattern::partitioned &&
         (!allocation.usage.is_in_blocks || part_size_of(allocation) < kLeastPartForHugePages);
}

Remedy remedy_for_shared(const Allocation& allocation, const Locality& locality) {
  const bool can_be_copied = !allocation.usage.is_written && allocation.bytes <= kLargestReplica &&
                             allocation.origin != Origin::rest;
  if (can_be_copied) {
    return {Action::replicate,
            "Give each node a copy, made by one of its threads, since no write to it was seen. "
            "Interleaving it is the next best."};
  }
  if (locality.is_spread())
    return {Action::none, "Leave it: all threads use all of it, and its pages are spread already."};
  switch (allocation.origin) {
    case Origin::file:
      return {Action::interleave,
              "Interleave it: drop its cached pages with 'dd if=FILE iflag=nocache count=0', and "
              "start under 'numagauge exec --placement interleave'."};
    case Origin::rest:
      return {Action::interleave,
              "Interleave the heap: start under 'numagauge exec --placement interleave'."};
    default:
      return {Action::interleave,
              "Interleave it, so that no one node serves all threads: call numa_interleave_memory "
              "on it before it is filled, or use 'numagauge exec --placement interleave'."};
  }
}

std::string how_to_fill(const Allocation& allocation) {
  if (allocation.origin == Origin::file) {
    return "Let each thread read its own part first, after dropping the cached pages with 'dd "
           "if=FILE iflag=nocache count=0'.";
  }
  if (allocation.origin == Origin::rest) {
    return "Let each thread allocate and fill the data that it uses, or start under 'numagauge "
           "exec --placement auto-next-touch'.";
  }
  if (allocation.usage.pattern != Pattern::partitioned)
    return fmt::format("Let the thread that uses it at {} be the one that fills it.",
                       allocation.use_site);
  return fmt::format("Initialise it in a parallel loop with the same static schedule as {}.",
                     allocation.use_site);
}

Remedy remedy_by_filling(const Allocation& allocation) {
  std::string text = how_to_fill(allocation);
  const bool is_filled_as_allocated =
      allocation.origin == Origin::heap && allocation.first_touch_site == allocation.site;
  if (is_filled_as_allocated)
    text += " It is filled as it is allocated, as a std::vector is; allocate it uninitialised.";
  if (allocation.origin == Origin::heap && allocation.first_touches.empty())
    text += " It may be recycled memory, whose pages stay where they were; allocate it once.";
  const bool is_used_without_source = allocation.use_site.find(':') == std::string::npos;
  if (is_used_without_source && allocation.origin != Origin::rest &&
      allocation.origin != Origin::file)
    text += " Without changing the code, try 'numagauge exec --placement auto-next-touch'.";
  if (has_placing_policy(allocation)) text += " Drop the memory policy that places it now.";
  if (is_too_fine_for_huge_pages(allocation))
    text +=
        fmt::format(" Its parts are too small for huge pages, so also {}.", kHowToHaveSmallPages);
  return {Action::initialise_in_parallel, text};
}

// Each page has one user here, or all users are on one node.
Remedy remedy_for_owned(const Allocation& allocation) {
  const bool was_filled_serially =
      allocation.first_touchers().size() == 1 && allocation.first_touches.size() > 1;
  if (is_too_fine_for_huge_pages(allocation) && !was_filled_serially &&
      !allocation.first_touches.empty() && !has_placing_policy(allocation)) {
    const std::string parts =
        allocation.usage.is_in_blocks
            ? fmt::format("parts of {}", format_size(part_size_of(allocation)))
            : "pieces";
    return {Action::smaller_pages,
            fmt::format("Give it small pages, since the threads' {} share huge pages of 2 MiB: {}.",
                        parts, kHowToHaveSmallPages)};
  }
  if (has_placing_policy(allocation) || !was_filled_by_its_users(allocation))
    return remedy_by_filling(allocation);
  if (have_users_moved(allocation)) {
    return {
        Action::none,
        "Its users fill it, but then move between nodes. Pin them, with OMP_PROC_BIND=spread or "
        "'numagauge exec'."};
  }
  return {Action::none,
          "Leave the code: its users fill it. What is remote lies in huge pages at the borders, or "
          "found its node full."};
}

}  // namespace

std::string story_of(const Allocation& allocation) {
  if (allocation.first_touches.empty()) return use_in_words(allocation);
  return fmt::format("filled by {} at {}, then {}",
                     threads_in_words(allocation.first_touchers().size()),
                     allocation.first_touch_site, use_in_words(allocation));
}

Remedy remedy_for(const Allocation& allocation, const Locality& locality) {
  const Usage& usage = allocation.usage;
  if (usage.pattern == Pattern::unused &&
      allocation.rounds_watched >= kLeastRounds * allocation.blocks)
    return {Action::none, "Leave it: it is used too rarely to matter."};
  if (!usage.has_enough_samples()) return {Action::none, "There are too few samples for advice."};
  const std::optional<double> local = locality.local_share();
  if (local >= kGoodLocalShare)
    return {Action::none, "Leave it: its pages are beside their users."};
  if (usage.pattern == Pattern::shared && locality.count_thread_nodes() != 1)
    return remedy_for_shared(allocation, locality);
  if (!local) {
    return {Action::none,
            "Its first touch was not seen, or does not place it, so only a run on several nodes "
            "can judge it."};
  }
  return remedy_for_owned(allocation);
}

}  // namespace numagauge::profiling
