#include "harness/public/kernel_trial.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <set>

#include "base/cgroup.hpp"
#include "placement/existing/caller_openmp.hpp"
#include "placement/pages/huge_pages.hpp"
#include "placement/pages/next_touch.hpp"
#include "topology/working_set.hpp"

namespace numagauge {
namespace {

std::vector<int> nodes_of_threads(const CallerThreads& threads) {
  std::vector<int> nodes;
  for (const Seat& seat : threads.seats())
    nodes.push_back(threads.mapping().machine().domain_of(seat.cpu).node);
  return nodes;
}

// The kernel's function has filled its arrays already, perhaps into huge pages.
void split_all_huge_pages(std::span<std::byte> bytes) {
  for (const auto frame : all_frames_in(whole_pages_in(bytes, base_page_size())))
    split_huge_page(frame.data());
}

}  // namespace

KernelTrial::HugePagesOff::HugePagesOff() : were_off_(prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) > 0) {
  if (!were_off_) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

KernelTrial::HugePagesOff::~HugePagesOff() {
  if (!were_off_) prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
}

KernelTrial::Spans::~Spans() {
  for (const std::span<std::byte> bytes : all) NextTouch::disarm_borrowed(bytes);
}

KernelTrial::KernelTrial(std::vector<std::span<std::byte>> arrays, const std::string& placement,
                         std::optional<PageKind> pages)
    : spans_{std::move(arrays)}, placement_(parse_for_existing_arrays(placement, threads_)) {
  threads_.check_bound();
  const PageKind kind = choose_pages(pages);
  describe_case(kind);
  for (const std::span<std::byte> bytes : spans_.all)
    arrays_.emplace_back(bytes, placement_, threads_, kind);
  if (kind == PageKind::base) {
    huge_pages_off_.emplace();
    for (const std::span<std::byte> bytes : spans_.all) split_all_huge_pages(bytes);
  }

  const Stopwatch placing;
  for (const ExistingArray& array : arrays_) array.place();
  for (const ExistingArray& array : arrays_) array.release();
  metrics_.push_back(metric::kSetup.of(placing.seconds()));
  // An empty job wakes the threads that fell asleep during the census.
  caller_openmp::run([](int /*thread*/, int /*threads*/) {});
  first_pass_began_ = clock_.seconds();
}

Bytes KernelTrial::size() const {
  Bytes sum = 0;
  for (const std::span<std::byte> bytes : spans_.all) sum += bytes.size();
  return sum;
}

PageKind KernelTrial::choose_pages(std::optional<PageKind> asked) const {
  if (size() == 0) throw Error("the arrays are empty; fill them before the loop");
  if (!asked) return usual_pages(size() / spans_.all.size(), threads_.mapping().clusters());
  const auto refusal = huge_page_refusal();
  if (asked == PageKind::huge && refusal) throw Skipped("{}", *refusal);
  return *asked;
}

void KernelTrial::describe_case(PageKind pages) {
  const Machine& machine = threads_.mapping().machine();
  const Seating seats = threads_.seats();
  label_.axes = {{axis_name::kSize, exact_size(size())},
                 {axis_name::kThreads, std::to_string(seats.size())},
                 {axis_name::kPages, kPageKindNames(pages)}};
  label_.cache_resident = is_cache_resident(size(), machine, seats);
  label_.oversubscribed = threads_.share_cpus();

  Warnings& warnings = label_.warnings;
  if (is_partly_cached(size(), machine, seats)) warnings.insert(Warning::partly_cached);
  if (machine.mixes_core_kinds(cpus_of(seats))) warnings.insert(Warning::mixed_cores);
  const bool has_side_cache =
      std::ranges::any_of(machine.nodes, [](const Node& node) { return node.side_cache > 0; });
  if (has_side_cache && !label_.cache_resident) warnings.insert(Warning::memory_side_cache);
  const std::optional<double> quota = cpu_quota();
  const auto busy_cpus = static_cast<double>(std::min(seats.size(), machine.cpus.size()));
  if (quota && *quota < busy_cpus) warnings.insert(Warning::throttled);
}

std::vector<ThreadTimes> KernelTrial::read_thread_times() const {
  std::vector<ThreadTimes> times(threads_.size());
  caller_openmp::run([&](int thread, int /*threads*/) {
    if (thread < std::ssize(times)) times[thread] = own_thread_times(clock_);
  });
  return times;
}

void KernelTrial::end_first_pass() {
  metrics_.push_back(metric::kFirstPass.of(clock_.seconds() - first_pass_began_));
  before_timed_passes_ = read_thread_times();
}

void KernelTrial::check_threads_stayed() const {
  if (nodes_of_threads(CallerThreads()) == nodes_of_threads(threads_)) return;
  throw Invalid(
      "the threads or their nodes changed during the passes; set their number before the loop, "
      "unset OMP_DYNAMIC, and stop whatever re-pins threads");
}

void KernelTrial::finish(OtherWorkWatch& other_work) {
  const std::vector<ThreadTimes> after = read_thread_times();
  check_threads_stayed();
  const bool lost_cpu = !label_.oversubscribed && any_lost_time(before_timed_passes_, after);
  if (lost_cpu || other_work.is_busy()) label_.warnings.insert(Warning::disturbed);

  ExistingArray::HugeBytes huge;
  for (const ExistingArray& array : arrays_) {
    array.check_promise();
    const ExistingArray::HugeBytes of_array = array.huge_bytes();
    huge.wanted += of_array.wanted;
    huge.given += of_array.given;
  }
  if (static_cast<double>(huge.given) < kLeastHugeFraction * static_cast<double>(huge.wanted))
    label_.warnings.insert(Warning::small_pages);

  Locality locality;
  for (const std::span<std::byte> bytes : spans_.all) {
    if (bytes.empty()) continue;
    // Linux 6.1 does not say where a page is while it is armed.
    NextTouch::disarm_borrowed(bytes);
    const Locality of_array = locality_of(bytes, threads_);
    locality.local += of_array.local;
    locality.known += of_array.known;
  }
  metrics_.push_back(metric::kLocalFraction.of(locality.fraction()));
}

}  // namespace numagauge
