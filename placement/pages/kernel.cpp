#include "placement/pages/kernel.hpp"

#include <numaif.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/files.hpp"

namespace numagauge {
namespace {

constexpr std::string_view kHugePageFolder = "/sys/kernel/mm/transparent_hugepage/";

std::optional<std::string> read_huge_page_file(std::string_view file) {
  return read_setting(fmt::format("{}{}", kHugePageFolder, file));
}

// The id in a list of nodes such as "0-3,8", if it holds just one.
std::optional<int> only_member(std::string_view list) {
  const auto id = to_integer(list);
  if (!id) return std::nullopt;
  return static_cast<int>(*id);
}

std::optional<int> find_sole_node() {
  const auto with_memory = read_setting("/sys/devices/system/node/has_memory");
  if (const auto only = only_member(with_memory.value_or(""))) return only;

  constexpr std::string_view kAllowed = "Mems_allowed_list:";
  for (const std::string& line : split(read_setting("/proc/self/status").value_or(""), '\n')) {
    if (line.starts_with(kAllowed)) return only_member(line.substr(kAllowed.size()));
  }
  // A kernel without NUMA has no list of nodes, and one memory.
  if (!with_memory) return 0;
  return std::nullopt;
}

// For the call that has just failed.
std::string describe_refused_call(std::string_view call) {
  const std::string_view remedy =
      errno == ENOSYS ? "use a kernel built with CONFIG_NUMA"
                      : "in a container, add --cap-add SYS_NICE --security-opt seccomp=unconfined";
  return fmt::format("the kernel refuses {} ({}); {}", call, errno_text(), remedy);
}

// Both calls are given no pages, so they change nothing.
std::optional<std::string> try_placement_calls() {
  if (mbind(nullptr, 0, MPOL_DEFAULT, nullptr, 0, 0) != 0) return describe_refused_call("mbind");
  if (move_pages(0, 0, nullptr, nullptr, nullptr, 0) < 0)
    return describe_refused_call("move_pages");
  return std::nullopt;
}

}  // namespace

Bytes base_page_size() { return static_cast<Bytes>(getpagesize()); }

Bytes page_size(PageKind kind) {
  if (kind == PageKind::base) return base_page_size();
  if (kind == PageKind::hugetlb_2m) return 2 * kMiB;
  if (kind == PageKind::hugetlb_1g) return kGiB;
  static const Bytes huge =
      to_integer(read_huge_page_file("hpage_pmd_size").value_or("")).value_or(2 * kMiB);
  return huge;
}

std::string huge_page_setting(const std::string& file) {
  // The file reads like "always [madvise] never".
  const std::string choices = read_huge_page_file(file).value_or("");
  const std::size_t open = choices.find('[');
  if (open == std::string::npos) return "unavailable";
  return choices.substr(open + 1, choices.find(']') - open - 1);
}

std::optional<std::string> huge_page_refusal() {
  if (prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0) == 1) {
    return "the parent process has turned huge pages off (PR_SET_THP_DISABLE); start from one that "
           "has not";
  }
  const std::string setting = huge_page_setting("enabled");
  if (setting == "always" || setting == "madvise") return std::nullopt;
  if (setting == "unavailable")
    return "this kernel has no transparent huge pages; use --pages base";
  return fmt::format("transparent huge pages are off; as root: echo madvise > {}enabled",
                     kHugePageFolder);
}

std::optional<std::string> balancer_refusal() {
  if (sole_node())
    return "the kernel's balancer needs a second NUMA node; run on a machine with one";
  const auto mode = to_integer(read_setting("/proc/sys/kernel/numa_balancing").value_or(""));
  if (!mode) return "this kernel has no NUMA balancing; boot one with CONFIG_NUMA_BALANCING";
  // The setting's other bit only promotes pages from slow memory.
  constexpr int kBalancesOrdinaryNodes = 1;
  if ((*mode & kBalancesOrdinaryNodes) == 0)
    return "NUMA balancing is off; as root: sysctl kernel.numa_balancing=1";
  return std::nullopt;
}

std::optional<std::string> placement_refusal() {
  static const std::optional<std::string> refusal = try_placement_calls();
  return refusal;
}

std::optional<int> sole_node() {
  static const std::optional<int> node = find_sole_node();
  return node;
}

int current_node() {
  unsigned node = 0;
  syscall(SYS_getcpu, nullptr, &node, nullptr);
  return static_cast<int>(node);
}

std::vector<int> nodes_of_pages(std::span<void*> pages) {
  std::vector<int> nodes(pages.size(), sole_node().value_or(kNowhere));
  if (placement_refusal()) return nodes;
  if (move_pages(0, pages.size(), pages.data(), nullptr, nodes.data(), 0) < 0) {
    throw Error("the kernel would not say where the pages are: {}", errno_text());
  }
  // A page that compaction or khugepaged holds just now answers when asked again.
  constexpr int kRetries = 3;
  for (std::size_t page = 0; page < pages.size(); ++page) {
    for (int retry = 0; retry < kRetries && nodes[page] == -EBUSY; ++retry)
      move_pages(0, 1, &pages[page], nullptr, &nodes[page], 0);
    const bool is_error_code = nodes[page] < 0;
    if (is_error_code) nodes[page] = kNowhere;
  }
  return nodes;
}

}  // namespace numagauge
