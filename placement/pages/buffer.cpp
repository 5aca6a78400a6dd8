#include "placement/pages/buffer.hpp"

#include <numa.h>
#include <numaif.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/files.hpp"

namespace numagauge {
namespace {

using NodeMask = std::unique_ptr<bitmask, decltype(&numa_bitmask_free)>;

void set_range_policy(std::span<std::byte> range, int mode, const NodeWeights& nodes,
                      unsigned flags = 0) {
  if (const auto refusal = placement_refusal()) {
    if (sole_node()) return;
    throw Skipped("{}", *refusal);
  }
  const NodeMask mask(numa_allocate_nodemask(), numa_bitmask_free);
  for (const auto& [node, weight] : nodes) numa_bitmask_setbit(mask.get(), node);
  // The kernel reads one bit fewer than it is told.
  const long result = mbind(range.data(), range.size(), mode, mask->maskp, mask->size + 1, flags);
  if (result == 0) return;

  const std::string cause = errno_text();
  std::vector<int> ids;
  for (const auto& [node, weight] : nodes) ids.push_back(node);
  throw Error(
      "cannot place pages on node {}: {}; check the cpuset's memory nodes and vm.max_map_count",
      format_ids(ids), cause);
}

bool has_equal_weights(const NodeWeights& nodes) {
  return std::all_of(nodes.begin(), nodes.end(),
                     [&](const auto& node) { return node.second == nodes.begin()->second; });
}

// Kernels before 6.9 have no weighted interleave, and later ones let only root set its weights.
void steer_in_stripes(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages) {
  for (const auto& [node, runs] : stripes_by_node(range, nodes, pages)) {
    for (const std::span<std::byte> run : runs) set_range_policy(run, MPOL_PREFERRED, {{node, 1}});
  }
}

// The kernel's own interleave goes by a page's address, wherever the range starts.
StripesByNode interleaved_pages(std::span<std::byte> range, const NodeWeights& nodes, Bytes page) {
  StripesByNode stripes;
  while (!range.empty()) {
    const auto address = reinterpret_cast<std::uintptr_t>(range.data());
    const auto turn = static_cast<std::ptrdiff_t>(address / page % nodes.size());
    const Bytes run = std::min<Bytes>(range.size(), page - address % page);
    stripes[std::next(nodes.begin(), turn)->first].push_back(range.first(run));
    range = range.subspan(run);
  }
  return stripes;
}

[[noreturn]] void refuse_mapping(Bytes size, const std::string& cause) {
  throw Skipped("cannot map {}: {}; choose a smaller --size or raise ulimit -v", format_size(size),
                cause);
}

// The pool is asked only when a page is first touched, by which time the range has its node.
std::span<std::byte> map_hugetlb(Bytes size, Bytes page) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_HUGETLB |
                    (std::countr_zero(page) << MAP_HUGE_SHIFT);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (start == MAP_FAILED) refuse_mapping(size, errno_text());
  return {static_cast<std::byte*>(start), size};
}

}  // namespace

Bytes total_weight(const NodeWeights& nodes) {
  Bytes sum = 0;
  for (const auto& [node, weight] : nodes) sum += weight;
  return sum;
}

Buffer::Buffer(Bytes size, PageKind pages) : pages_(pages) {
  const Bytes page = page_size(pages);
  size = round_up(std::max<Bytes>(size, 1), page);
  if (is_hugetlb(pages)) {
    mapped_ = map_hugetlb(size, page);
    bytes_ = mapped_;
    return;
  }
  // The margins stay inaccessible: they catch overruns, and keep neighbours from merging with us.
  const Bytes whole = page + size + base_page_size();
  void* start = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) refuse_mapping(size, errno_text());

  mapped_ = {static_cast<std::byte*>(start), whole};
  const Bytes to_next_page = page - reinterpret_cast<std::uintptr_t>(start) % page;
  bytes_ = mapped_.subspan(to_next_page, size);
  if (mprotect(data(), size, PROT_READ | PROT_WRITE) != 0) {
    const std::string cause = errno_text();
    munmap(start, whole);
    refuse_mapping(size, cause);
  }
  madvise(data(), size, pages == PageKind::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

Buffer::Buffer(Buffer&& other) noexcept
    : mapped_(std::exchange(other.mapped_, {})), bytes_(other.bytes_), pages_(other.pages_) {}

Buffer::~Buffer() {
  if (!mapped_.empty()) munmap(mapped_.data(), mapped_.size());
}

// Policies split a buffer into several mappings. In smaps each has a line that starts with its
// addresses, as in "7f3a00000000-7f3a00200000 rw-p", and then lines with its figures.
double Buffer::huge_fraction() const {
  const auto first = reinterpret_cast<std::uintptr_t>(data());
  Bytes huge = 0;
  bool in_buffer = false;
  for (const std::string& line : split(read_setting("/proc/self/smaps").value_or(""), '\n')) {
    const bool starts_mapping = line.find('-') < line.find(' ');
    if (starts_mapping) {
      const std::uintptr_t start = std::strtoull(line.c_str(), nullptr, 16);
      in_buffer = start >= first && start < first + size();
    } else if (in_buffer) {
      for (const char* key : {"AnonHugePages", "Private_Hugetlb", "Shared_Hugetlb"})
        huge += table_value(line, key).value_or(0) * kKiB;
    }
  }
  return static_cast<double>(huge) / static_cast<double>(size());
}

Bytes stripe_size(Bytes range_size, const NodeWeights& nodes, PageKind pages) {
  if (has_equal_weights(nodes)) return page_size(pages);
  // Each run of stripes is a mapping of its own until `hold`, and a process may have 65,530.
  constexpr Bytes kMostStripes = 4096;
  return std::max(page_size(pages), std::bit_ceil(range_size / kMostStripes));
}

StripesByNode stripes_by_node(std::span<std::byte> range, const NodeWeights& nodes,
                              PageKind pages) {
  const Bytes stripe = stripe_size(range.size(), nodes, pages);
  if (has_equal_weights(nodes)) return interleaved_pages(range, nodes, stripe);
  StripesByNode stripes;
  while (!range.empty()) {
    for (const auto& [node, weight] : nodes) {
      const Bytes run = std::min<Bytes>(range.size(), stripe * weight);
      if (run > 0) stripes[node].push_back(range.first(run));
      range = range.subspan(run);
    }
  }
  return stripes;
}

void steer(std::span<std::byte> range, const NodeWeights& nodes, PageKind pages) {
  if (nodes.empty()) {
    set_range_policy(range, MPOL_LOCAL, nodes);
  } else if (nodes.size() == 1) {
    set_range_policy(range, MPOL_PREFERRED, nodes);
  } else if (has_equal_weights(nodes)) {
    set_range_policy(range, MPOL_INTERLEAVE, nodes);
  } else {
    steer_in_stripes(range, nodes, pages);
  }
}

void hold(std::span<std::byte> range, const NodeWeights& nodes) {
  const bool kernel_interleaves = nodes.size() > 1 && has_equal_weights(nodes);
  if (nodes.empty() || kernel_interleaves) return;
  set_range_policy(range, MPOL_BIND, nodes, MPOL_MF_MOVE);
}

void touch(std::span<std::byte> range) {
  if (range.empty()) return;
  const Bytes page = base_page_size();
  volatile std::byte* const bytes = range.data();
  for (std::size_t offset = 0; offset < range.size(); offset += page) bytes[offset] = std::byte{};
  // A range that starts inside a page may end in one that the loop has stepped over.
  bytes[range.size() - 1] = std::byte{};
}

}  // namespace numagauge
