#include "placement/pages/kernel.hpp"

#include <numaif.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/files.hpp"

namespace numagauge {
namespace {

const std::string kHugePageFolder = "/sys/kernel/mm/transparent_hugepage/";

std::optional<int> only_member(const std::optional<std::string>& list) {
  const auto id = list ? to_integer(*list) : std::nullopt;
  return id ? std::optional(static_cast<int>(*id)) : std::nullopt;
}

}  // namespace

Bytes base_page_size() { return static_cast<Bytes>(getpagesize()); }

Bytes page_size(PageKind kind) {
  static const Bytes huge =
      to_integer(read_setting(kHugePageFolder + "hpage_pmd_size").value_or("")).value_or(2 * kMiB);
  return kind == PageKind::huge ? huge : base_page_size();
}

std::string huge_page_setting(const std::string& file) {
  const std::string choices = read_setting(kHugePageFolder + file).value_or("");
  const std::size_t open = choices.find('[');
  return open == std::string::npos ? "unavailable"
                                   : choices.substr(open + 1, choices.find(']') - open - 1);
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
  // Bit 1 alone only promotes pages from slow memory.
  if ((*mode & 1) == 0) return "NUMA balancing is off; as root: sysctl kernel.numa_balancing=1";
  return std::nullopt;
}

std::optional<std::string> placement_refusal() {
  static const auto refusal = []() -> std::optional<std::string> {
    const auto refused = [](std::string_view call) {
      return fmt::format(
          "the kernel refuses {} ({}); {}", call, errno_text(),
          errno == ENOSYS
              ? "use a kernel built with CONFIG_NUMA"
              : "in a container, add --cap-add SYS_NICE --security-opt seccomp=unconfined");
    };
    // Both calls are given no pages, so they change nothing.
    if (mbind(nullptr, 0, MPOL_DEFAULT, nullptr, 0, 0) != 0) return refused("mbind");
    if (move_pages(0, 0, nullptr, nullptr, nullptr, 0) < 0) return refused("move_pages");
    return std::nullopt;
  }();
  return refusal;
}

std::optional<int> sole_node() {
  static const auto node = []() -> std::optional<int> {
    const auto with_memory = read_setting("/sys/devices/system/node/has_memory");
    if (const auto only = only_member(with_memory)) return only;
    for (const std::string& line : split(read_setting("/proc/self/status").value_or(""), '\n')) {
      if (line.starts_with("Mems_allowed_list:"))
        return only_member(line.substr(line.find(':') + 1));
    }
    return with_memory ? std::nullopt : std::optional(0);
  }();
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
  for (std::size_t page = 0; page < pages.size(); ++page) {
    // A page that compaction or khugepaged holds just now answers when asked again.
    for (int attempt = 0; attempt < 3 && nodes[page] == -EBUSY; ++attempt) {
      move_pages(0, 1, &pages[page], nullptr, &nodes[page], 0);
    }
    nodes[page] = std::max(nodes[page], kNowhere);
  }
  return nodes;
}

void move_to_node(std::span<std::byte> range, int node) {
  constexpr std::size_t kBatch = 512;
  const Bytes page = base_page_size();
  std::array<void*, kBatch> pages{};
  std::array<int, kBatch> nodes{};
  std::array<int, kBatch> status{};
  nodes.fill(node);
  for (std::size_t offset = 0; offset < range.size();) {
    std::size_t count = 0;
    for (; count < kBatch && offset < range.size(); offset += page) pages[count++] = &range[offset];
    // A positive result counts pages that were busy; the rest of the batch was then not tried.
    for (int attempt = 0; attempt < 3; ++attempt) {
      if (move_pages(0, count, pages.data(), nodes.data(), status.data(), MPOL_MF_MOVE) <= 0) break;
    }
  }
}

}  // namespace numagauge
