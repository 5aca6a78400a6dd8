#include "placement/existing/existing_array.hpp"

#include <numa.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "placement/existing/address_space.hpp"
#include "placement/existing/caller_openmp.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/pages/move_pages.hpp"
#include "placement/pages/next_touch.hpp"
#include "placement/pages/range_policy.hpp"

namespace numagauge {
namespace {

// A page can be busy for a moment, or its node full until other pages have left it.
constexpr int kPlacingAttempts = 3;
// A thread moves this much at a time, which bounds its lists of pages.
constexpr Bytes kMovingWindow = 256 * kMiB;

// Whether it matters to the policy which thread runs where.
bool follows_threads(const PagePolicy& policy, const Mapping& mapping) {
  // Any thread can be a page's next user, so a program without OpenMP may have a mover too.
  if (policy.mover) return policy.mover->works_by_faults && caller_openmp::is_present();
  if (policy.serial_start) return false;
  const NodeWeights of_first = to_nodes(policy.banks(0), mapping);
  for (int cluster = 1; cluster < mapping.clusters(); ++cluster) {
    if (to_nodes(policy.banks(cluster), mapping) != of_first) return true;
  }
  return of_first.empty();
}

// With one node there is nothing to move, and no doubt where a page is.
void check_kernel_answers() {
  const std::optional<std::string> refusal = placement_refusal();
  if (refusal && !sole_node()) throw Skipped("{}", *refusal);
}

void check_movable(const MappedArea& area) {
  if (area.is_shared) {
    throw Error(
        "the array is in shared memory ({}), whose pages are not this process's alone to move; "
        "copy it into private memory, or have its users write their own parts first",
        area.name);
  }
  if (!area.is_writable) {
    throw Error(
        "some of the array is read-only or inaccessible; check the size, and place the array "
        "before it is protected");
  }
}

// Each of the program's threads gets a share of the pages. Shares end where huge pages end, so that
// no two threads move the same one.
void share_among_threads(std::span<std::byte> pages, Bytes page,
                         const std::function<void(std::span<std::byte>)>& work) {
  const Bytes frame = std::max(page, page_size(PageKind::huge));
  caller_openmp::run([&](int thread, int threads) {
    const auto border = [&](int index) {
      if (index == threads) return pages.data() + pages.size();
      std::byte* start_of_frame = pages_around(static_share(pages, index, threads), frame).data();
      return std::max(pages.data(), start_of_frame);
    };
    work({border(thread), border(thread + 1)});
  });
}

// A page that awaits one of the balancer's faults looks absent, although it takes up memory.
void wake_resident_pages(std::span<std::byte> pages) {
  const Bytes page = base_page_size();
  std::vector<unsigned char> states(pages.size() / page);
  if (mincore(pages.data(), pages.size(), states.data()) != 0) return;
  for (std::size_t index = 0; index < states.size(); ++index) {
    const bool is_resident = (states[index] & 1U) != 0;
    if (!is_resident) continue;
    [[maybe_unused]] const volatile std::byte first =
        std::atomic_ref(pages[index * page]).load(std::memory_order_relaxed);
  }
}

// A write gives the process a page of its own where it had none, or shared one with a child or a
// file. The exchange changes nothing, even if another thread writes there at the same moment.
void make_pages_own(std::span<std::byte> pages, Bytes page) {
  for (Bytes offset = 0; offset < pages.size(); offset += page) {
    const std::atomic_ref first(pages[offset]);
    std::byte value{};
    while (!first.compare_exchange_weak(value, value, std::memory_order_relaxed)) continue;
  }
}

void move_window(const PagePlan& plan, std::span<std::byte> window) {
  std::map<int, std::vector<std::span<std::byte>>> runs_by_node;
  plan.for_each_run(window,
                    [&](std::span<std::byte> run, int node) { runs_by_node[node].push_back(run); });
  for (const auto& [node, runs] : runs_by_node) move_runs_to_node(runs, node);
}

// Under numactl --membind, the nearest node that the process may use need not be the thread's own.
int own_node(const Seat& seat, const Machine& machine) {
  const Domain& domain = machine.domain_of(seat.cpu);
  if (domain.has_memory() || domain.node < 0) return domain.nearest;
  return numa_node_size64(domain.node, nullptr) > 0 ? domain.node : domain.nearest;
}

// A policy on part of the main stack would split its mapping, and the C library would then take
// the stack for smaller than it is.
std::span<std::byte> range_for_policy(std::span<std::byte> bytes, const MappedArea& first_area,
                                      Bytes page) {
  return first_area.name == "[stack]" ? first_area.bytes : pages_around(bytes, page);
}

// Only an area with a file can have explicit huge pages.
Bytes page_size_under(std::span<std::byte> bytes, const std::vector<MappedArea>& areas) {
  Bytes page = base_page_size();
  if (std::ranges::none_of(areas, &MappedArea::has_file)) return page;
  for (const MappedArea& area : areas_under(bytes, Details::yes))
    page = std::max(page, area.page_size);
  return page;
}

}  // namespace

std::span<std::byte> array_at(const void* data, std::size_t bytes) {
  if (data == nullptr) throw Error("the array is a null pointer; allocate it first");
  // No process has more addresses than this, and a negative size turns into more.
  constexpr std::size_t kLargestSize = std::size_t{1} << 57;
  if (bytes > kLargestSize) throw Error("no array has {} bytes; check the size", bytes);
  return {static_cast<std::byte*>(const_cast<void*>(data)), bytes};
}

Placement parse_pages_alone(std::string_view text, const Mapping& mapping) {
  if (const std::size_t plus = text.find('+'); plus != std::string_view::npos) {
    throw InputError(
        "only pages can be placed, and the schedule is that of your own loop; leave out '{}'",
        text.substr(plus));
  }
  Placement placement = Placement::parse(text, mapping, WorkKind::known);
  if (placement.pages.replicates) {
    throw InputError(
        "{} needs a copy on each node, and an existing array has one address; choose interleave, "
        "or allocate the array with numagauge::Placer",
        placement.name);
  }
  return placement;
}

Placement parse_for_existing_arrays(std::string_view text, const CallerThreads& threads) {
  Placement placement = parse_pages_alone(text, threads.mapping());
  check_kernel_answers();
  placement.check_mover();
  if (follows_threads(placement.pages, threads.mapping())) threads.check_bound();
  return placement;
}

ExistingArray::ExistingArray(std::span<std::byte> bytes, const Placement& placement,
                             const CallerThreads& threads, PageKind pages)
    : bytes_(bytes),
      policy_(placement.pages),
      threads_(threads),
      backing_(examine(bytes)),
      pages_(backing_.has_explicit_huge_pages() ? PageKind::base : pages),
      start_(plan(start_nodes_by_thread())) {
  if (!policy_.mover || !policy_.mover->works_by_faults) return;
  if (backing_.has_explicit_huge_pages()) {
    throw Error("{} does not work on explicit huge pages; choose first-touch", placement.name);
  }
  CallerThreads::check_can_fault_on(bytes);
}

ExistingArray::Backing ExistingArray::examine(std::span<std::byte> bytes) {
  NextTouch::disarm_borrowed(bytes);
  const std::vector<MappedArea> areas = areas_under(bytes);
  for (const MappedArea& area : areas) check_movable(area);
  const Bytes page = page_size_under(bytes, areas);
  const Backing backing{page, range_for_policy(bytes, areas.front(), page)};
  if (backing.has_explicit_huge_pages() && whole_pages_in(bytes, page).size() < bytes.size() / 2) {
    throw Error(
        "most of the array shares explicit huge pages of {} with other data; give it pages of its "
        "own, or smaller ones",
        format_size(page));
  }
  return backing;
}

PagePlan ExistingArray::plan(const std::vector<NodeWeights>& nodes_by_thread) const {
  return {bytes_, backing_.page, std::max(backing_.page, page_size(pages_)), nodes_by_thread};
}

std::vector<NodeWeights> ExistingArray::start_nodes_by_thread() const {
  const Seating seats = threads_.seats();
  std::vector<NodeWeights> nodes;
  for (const Seat& seat : seats)
    nodes.push_back(start_nodes(policy_, threads_.mapping(), seat, seats.front()));
  return nodes;
}

void ExistingArray::place() const {
  if (start_.pages().empty()) return;
  share_among_threads(start_.pages(), backing_.page, wake_resident_pages);
  check_room();
  keep_in_place(backing_.policy_range);

  std::optional<std::string> last_fault;
  for (int attempt = 0; attempt < kPlacingAttempts; ++attempt) {
    share_among_threads(start_.pages(), backing_.page,
                        [&](std::span<std::byte> share) { make_pages_own(share, backing_.page); });
    const Bytes unsplit = split(start_.frames_to_split());
    move_pages_to_plan();
    join_pages(start_);
    last_fault = fault(unsplit);
    if (!last_fault) return;
  }
  throw Invalid(
      "the kernel would not move some pages: {}; free some memory on those nodes, and place the "
      "array before a device or MPI pins it",
      *last_fault);
}

// Pages that move take no more memory in all, so only new ones count against a cgroup.
void ExistingArray::check_room() const {
  // Explicit huge pages come from pools of their own, and a move to an empty pool just fails.
  if (backing_.has_explicit_huge_pages()) return;
  const Census census(start_.pages());
  MemoryBudget budget = MemoryBudget::of(threads_.mapping().machine());
  const Bytes new_memory = std::max(census.count()[kNowhere], bytes_not_yet_own(start_.pages()));
  std::optional<std::string> refusal = budget.refusal({{kNowhere, new_memory}});
  const Demand growth = start_.growth(census);
  budget.whole = total(growth);
  if (!refusal) refusal = budget.refusal(growth);
  if (refusal) {
    throw Skipped(
        "there is no room to move the array: {}; free some memory there, or choose a placement "
        "with other nodes",
        *refusal);
  }
}

// Returns how many bytes may have stayed in huge pages.
Bytes ExistingArray::split(const std::vector<std::span<std::byte>>& frames) const {
  if (sole_node() || backing_.has_explicit_huge_pages()) return 0;
  Bytes unsplit = 0;
  for (const std::span<std::byte> frame : frames) {
    const bool has_split = split_huge_page(frame.data());
    if (!has_split) unsplit += frame.size();
  }
  return unsplit;
}

void ExistingArray::move_pages_to_plan() const {
  if (sole_node()) return;
  share_among_threads(start_.pages(), backing_.page, [&](std::span<std::byte> share) {
    for (Bytes offset = 0; offset < share.size(); offset += kMovingWindow)
      move_window(start_, share.subspan(offset, std::min(kMovingWindow, share.size() - offset)));
  });
}

void ExistingArray::join_pages(const PagePlan& plan) const {
  if (pages_ != PageKind::huge) return;
  for (const PagePlan::Stretch& stretch : plan.stretches()) join_into_huge_pages(stretch.bytes);
}

std::optional<std::string> ExistingArray::fault(Bytes excused) const {
  const Census census(start_.pages());
  const Bytes astray = start_.astray(census);
  return broken_promise("array", astray - std::min(astray, excused), census.count());
}

// The kernel may have joined the pages at a border again, and then has put them on either side.
void ExistingArray::check_promise() const {
  if (policy_.mover || start_.pages().empty()) return;
  Bytes excused = 0;
  if (pages_ == PageKind::huge) {
    for (const std::span<std::byte> frame : start_.frames_to_split()) excused += frame.size();
  }
  if (const auto found = fault(excused)) {
    throw Invalid("{}; make sure that nothing else moves pages (numad, migratepages)", *found);
  }
}

void ExistingArray::release() const {
  if (!policy_.mover || start_.pages().empty() || placement_refusal()) return;
  if (policy_.mover->needs_default_policy) {
    forget_policy(backing_.policy_range);
    return;
  }
  for (const Domain& domain : threads_.mapping().machine().domains)
    NextTouch::set_serving_node(domain.node, domain.nearest);
  // The next users are most likely those of a static loop, so the pages get ready to part there.
  std::vector<NodeWeights> likely_nodes;
  for (const Seat& seat : threads_.seats())
    likely_nodes.push_back({{threads_.mapping().node_of_cluster(seat.cluster), 1}});
  const PagePlan likely = plan(likely_nodes);
  join_pages(likely);
  const std::span<std::byte> pages = likely.pages();
  const std::vector<std::span<std::byte>> frames = likely.frames_to_split();
  split(pages_ == PageKind::huge ? frames : all_frames_in(pages));
  policy_.mover->release({.bytes = pages,
                          .parts = likely.stretches().size(),
                          .pages = pages_,
                          .split_frames = frames,
                          .is_borrowed = true});
}

ExistingArray::HugeBytes ExistingArray::huge_bytes() const {
  if (pages_ != PageKind::huge) return {};
  HugeBytes huge;
  for (const PagePlan::Stretch& stretch : start_.stretches())
    huge.wanted += whole_pages_in(stretch.bytes, page_size(PageKind::huge)).size();
  // An area may reach beyond the array, and the kernel does not say where its huge pages are.
  for (const MappedArea& area : areas_under(bytes_, Details::yes)) huge.given += area.in_huge_pages;
  huge.given = std::min(huge.given, huge.wanted);
  return huge;
}

void let_go_of(std::span<std::byte> bytes) {
  NextTouch::disarm_borrowed(bytes);
  const std::vector<MappedArea> areas = areas_under(bytes);
  // A policy on shared memory would be another process's too, and we never set one.
  if (std::ranges::any_of(areas, &MappedArea::is_shared)) return;
  forget_policy(range_for_policy(bytes, areas.front(), page_size_under(bytes, areas)));
}

double Locality::fraction() const {
  if (known == 0) {
    throw Error(
        "the kernel finds no page of the array; ask after it has been written, and under "
        "next-touch after its next use");
  }
  return static_cast<double>(local) / static_cast<double>(known);
}

Locality locality_of(std::span<std::byte> bytes, const CallerThreads& threads) {
  threads.check_bound();
  check_kernel_answers();
  areas_under(bytes);
  const std::span<std::byte> pages = pages_around(bytes, base_page_size());
  const Census census(pages);
  const Seating seats = threads.seats();
  Locality locality;
  for (std::size_t thread = 0; thread < seats.size(); ++thread) {
    const std::span<std::byte> share = static_share(bytes, thread, seats.size());
    NodeBytes found;
    census.count(share.data() - pages.data(), share.size(), found);
    found.erase(kNowhere);
    locality.local += found[own_node(seats[thread], threads.mapping().machine())];
    locality.known += total(found);
  }
  return locality;
}

}  // namespace numagauge
