#include "placement/pages/hugetlb.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/files.hpp"
#include "base/stop.hpp"

namespace numagauge {
namespace {

// A kernel without NUMA has no folders for nodes, and one pool.
std::string pool_folder(int node, Bytes page) {
  const bool has_nodes = access("/sys/devices/system/node", F_OK) == 0;
  const std::string parent =
      has_nodes ? fmt::format("/sys/devices/system/node/node{}", node) : "/sys/kernel/mm";
  return fmt::format("{}/hugepages/hugepages-{}kB", parent, page / kKiB);
}

}  // namespace

std::optional<std::string> hugetlb_refusal(const Demand& demand, PageKind pages) {
  const Bytes page = page_size(pages);
  for (const auto& [node, bytes] : demand) {
    if (node == kNowhere) continue;
    const std::string pool = pool_folder(node, page);
    const auto count = [&](const char* file) {
      return to_integer(read_setting(pool + file).value_or(""));
    };
    const auto free = count("/free_hugepages");
    if (!free) {
      return fmt::format("this kernel or processor has no pages of {}; use --pages huge",
                         format_size(page));
    }
    const auto needed = static_cast<std::int64_t>(divide_up(bytes, page));
    if (needed <= *free) continue;
    return fmt::format(
        "it needs {} of {} on node {}, which has {} free; as root: echo {} > {}/nr_hugepages",
        count_of(needed, "reserved page"), format_size(page), node, *free,
        count("/nr_hugepages").value_or(0) + needed - *free, pool);
  }
  return std::nullopt;
}

// A page that the kernel withholds ends a store in SIGBUS, but only fails a system call.
void claim_hugetlb_pages(std::span<std::byte> range, PageKind pages) {
  const Descriptor zeros(open("/dev/zero", O_RDONLY | O_CLOEXEC));
  if (!zeros) throw Error("cannot open /dev/zero: {}", errno_text());
  for (Bytes offset = 0; offset < range.size(); offset += page_size(pages)) {
    check_stop();
    if (read(zeros.get(), &range[offset], 1) == 1) continue;
    throw Skipped(
        "the kernel withholds its free pages of {}; raise the cgroup's hugetlb limit, or stop the "
        "program that has booked them",
        format_size(page_size(pages)));
  }
}

}  // namespace numagauge
