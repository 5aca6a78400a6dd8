#include "launch/profile/allocation.hpp"

#include <algorithm>

#include "launch/profile/variable_names.hpp"

namespace numagauge::profiling {
namespace {

// The library tells sites apart by their whole stack and their size. The author does not: a vector
// that grows is one, and so is the scratch array that each thread of a region allocates.
std::string identity_of(const RecordedSite& site, const std::vector<Place>& stack) {
  if (site.origin == Origin::variable && !site.frames.empty())
    return std::to_string(site.frames.front());
  if (site.origin == Origin::file || site.origin == Origin::rest) return site.name;
  std::string identity = "\n";
  const bool has_lines = !stack.empty() && stack.front().source.line > 0;
  // Without lines it may be an interpreter's stack. Only the size then tells its arrays apart, and
  // whatever it maps is a pool for small objects, from wherever that happened to run out.
  if (!has_lines) identity += std::to_string(site.size_class);
  for (const Place& place : stack) {
    identity += "\n" + place.offset;
    if (!has_lines && site.origin == Origin::mapping) break;
  }
  return identity;
}

std::string most_frequent_place(const Touches& touches, bool are_first, Places& places) {
  std::map<std::pair<int, Address>, std::pair<Touch, int>> by_instruction;
  for (const Touch& touch : touches) {
    auto& [example, count] = by_instruction[{touch.site, touch.instruction}];
    example = touch;
    ++count;
  }
  std::map<std::string, int> counts;
  for (const auto& [key, found] : by_instruction)
    counts[places.place_of(found.first, are_first).text()] += found.second;
  if (counts.empty()) return "";
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

std::string site_without_stack(const RecordedSite& site, const Places& places) {
  if (site.origin == Origin::rest) return "[small blocks]";
  if (site.origin == Origin::file) return site.name;
  if (!site.name.empty()) return readable_symbol(site.name);
  return site.frames.empty() ? "[unknown]" : places.offset_of(site.frames.front());
}

std::string text_at(const Allocation& allocation, std::size_t depth) {
  return depth < allocation.stack.size() ? allocation.stack[depth].text() : "";
}

// A function such as xmalloc allocates in one line, for callers in several. It is then the caller's
// line that tells the arrays apart.
bool is_wrapper_at(const Allocation& allocation, std::size_t depth,
                   const std::vector<Allocation>& all) {
  if (depth + 1 >= allocation.stack.size()) return false;
  const Place& place = allocation.stack[depth];
  bool has_other_caller = false;
  for (const Allocation& other : all) {
    if (depth >= other.stack.size()) continue;
    const bool is_same_line = text_at(other, depth) == place.text();
    const bool is_same_call = other.stack[depth].offset == place.offset;
    const bool is_inlined = allocation.stack[depth + 1].offset == place.offset;
    if (!is_inlined && !is_same_call && !place.symbol.empty() &&
        other.stack[depth].symbol == place.symbol)
      return false;
    if (is_same_line && text_at(other, depth + 1) != text_at(allocation, depth + 1))
      has_other_caller = true;
  }
  return has_other_caller;
}

// A line that allocates several arrays names them in the order in which they were allocated.
void name_allocations(std::vector<Allocation>& all) {
  std::map<std::pair<std::string, int>, std::vector<Allocation*>> on_line;
  for (Allocation& allocation : all) {
    if (allocation.stack.empty()) continue;
    std::size_t depth = 0;
    while (is_wrapper_at(allocation, depth, all)) ++depth;
    const Place& place = allocation.stack[depth];
    allocation.site = place.text();
    on_line[{place.source.file, place.source.line}].push_back(&allocation);
  }
  for (const auto& [line, allocations] : on_line) {
    const std::vector<std::string> names = names_allocated_at({line.first, line.second});
    for (std::size_t index = 0; index < allocations.size(); ++index) {
      if (names.size() == 1) allocations[index]->name = names.front();
      if (names.size() == allocations.size()) allocations[index]->name = names[index];
    }
  }
}

// Gathers the recorded sites into allocations.
class Gathering {
 public:
  Gathering(const Recording& recording, Places& places) {
    for (const RecordedSite& site : recording.sites) add(site, places);
  }

  std::vector<Allocation> allocations;
  std::vector<std::size_t> index_of_site;

 private:
  void add(const RecordedSite& site, Places& places) {
    const bool has_stack = site.origin == Origin::heap || site.origin == Origin::mapping;
    const std::vector<Place> stack = has_stack ? places.callers(site.frames) : std::vector<Place>{};
    const std::string identity = identity_of(site, stack);
    const auto [entry, is_new] = index_by_identity_.emplace(identity, allocations.size());
    if (is_new)
      allocations.push_back(
          {.site = site_without_stack(site, places), .stack = stack, .origin = site.origin});
    index_of_site.push_back(entry->second);

    Allocation& allocation = allocations[entry->second];
    // Blocks of one size from several stacks live side by side, and those of rising sizes in turn.
    Bytes& of_this_size = bytes_by_size_[{entry->second, site.size_class}];
    of_this_size += site.peak_bytes;
    allocation.bytes = std::max(allocation.bytes, of_this_size);
    allocation.blocks += site.blocks;
    allocation.may_have_huge_pages = allocation.may_have_huge_pages || site.may_have_huge_pages;
    allocation.policy = std::max(allocation.policy, site.policy);
    allocation.rounds_watched += site.rounds;
    allocation.traffic += site.traffic;
  }

  std::map<std::string, std::size_t> index_by_identity_;
  std::map<std::pair<std::size_t, int>, Bytes> bytes_by_size_;
};

}  // namespace

std::set<int> Allocation::first_touchers() const {
  std::set<int> threads;
  for (const Touch& touch : first_touches) threads.insert(touch.thread);
  return threads;
}

std::vector<Allocation> allocations_in(const Recording& recording) {
  if (recording.sites.empty()) return {};
  Places places(recording);
  Gathering gathered(recording, places);
  std::vector<Allocation>& all = gathered.allocations;
  std::vector<Touches> uses(all.size());
  for (const Touch& use : recording.uses) uses[gathered.index_of_site[use.site]].push_back(use);
  for (const Touch& touch : recording.first_touches)
    all[gathered.index_of_site[touch.site]].first_touches.push_back(touch);

  const std::set<std::uint32_t> parallel_rounds = parallel_rounds_of(recording);
  for (std::size_t index = 0; index < all.size(); ++index) {
    Allocation& allocation = all[index];
    allocation.process = recording.process;
    allocation.usage = usage_of(uses[index], parallel_rounds);
    allocation.first_touch_site = most_frequent_place(allocation.first_touches, true, places);
    allocation.use_site = most_frequent_place(allocation.usage.uses, false, places);
  }
  name_allocations(all);
  std::erase_if(all, [](const Allocation& allocation) { return allocation.bytes < kMiB; });
  return std::move(all);
}

}  // namespace numagauge::profiling
