#include "launch/exec/cached_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <numaif.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <future>
#include <span>

#include "base/stop.hpp"

namespace numagauge {
namespace {

// A file is mapped this much at a time, which bounds the page tables and the lists of pages.
constexpr Bytes kWindowBytes = 64 * kMiB;
// A file counts as placed while no more than this share of it is astray.
constexpr double kMostAstray = 0.1;
// A file that fills more of its nodes than this would push the program's own memory out.
constexpr double kLargestShareOfNodes = 0.75;

constexpr const char* kHeldByOthers =
    "the kernel kept its pages where they were, as it does while another process maps them";

// Owns a read-only mapping of a part of a file.
class FileWindow {
 public:
  FileWindow(const Descriptor& file, Bytes offset, Bytes size)
      : first_page_(offset / base_page_size()),
        size_(size),
        start_(mmap(nullptr, size, PROT_READ, MAP_SHARED, file.get(), static_cast<off_t>(offset))) {
    if (start_ == MAP_FAILED) throw Error("cannot map the file: {}", errno_text());
  }
  FileWindow(const FileWindow&) = delete;
  FileWindow& operator=(const FileWindow&) = delete;
  ~FileWindow() { munmap(start_, size_); }

  std::size_t first_page() const { return first_page_; }
  std::size_t pages() const { return divide_up(size_, base_page_size()); }

  // The kernel calls every page cached if the user could not write the file.
  std::vector<unsigned char> cached() const {
    std::vector<unsigned char> flags(pages());
    mincore(start_, size_, flags.data());
    return flags;
  }

  // Only a page that this process has touched can be asked about, or moved.
  void* touch(std::size_t page) const {
    char* address = static_cast<char*>(start_) + page * base_page_size();
    [[maybe_unused]] const char byte = *static_cast<volatile char*>(address);
    return address;
  }

 private:
  std::size_t first_page_;
  Bytes size_;
  void* start_;
};

void for_each_window(const Descriptor& file, Bytes size,
                     const std::function<void(const FileWindow&)>& visit) {
  for (Bytes offset = 0; offset < size; offset += kWindowBytes)
    visit(FileWindow(file, offset, std::min(kWindowBytes, size - offset)));
}

// By the nodes' shares, whichever pages make them up. A page that is not cached is astray.
bool has_shares_of(const PageNodes& found, const PageNodes& wanted) {
  std::map<int, std::int64_t> missing;
  for (const int node : wanted) ++missing[node];
  for (const int node : found) --missing[node];
  missing.erase(kNowhere);
  std::int64_t astray = 0;
  for (const auto& [node, pages] : missing) astray += std::max<std::int64_t>(pages, 0);
  return static_cast<double>(astray) <= kMostAstray * static_cast<double>(wanted.size());
}

// A file that lies in one block on each node has the shares of an interleaved one, so each part of
// it is judged alone.
bool is_spread_like(const PageNodes& found, const PageNodes& wanted) {
  constexpr std::ptrdiff_t kParts = 2;
  const std::ptrdiff_t pages = std::ssize(wanted);
  for (std::ptrdiff_t part = 0; part < kParts; ++part) {
    const std::ptrdiff_t first = pages * part / kParts;
    const std::ptrdiff_t end = pages * (part + 1) / kParts;
    if (!has_shares_of({found.begin() + first, found.begin() + end},
                       {wanted.begin() + first, wanted.begin() + end}))
      return false;
  }
  return true;
}

}  // namespace

CachedFile::CachedFile(const std::string& path)
    : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  struct statfs system{};
  if (!file_ || fstat(file_.get(), &status) != 0 || fstatfs(file_.get(), &system) != 0)
    throw InputError("cannot read {}: {}; check its path and permissions", path, errno_text());
  if (!S_ISREG(status.st_mode))
    throw InputError("{} is no regular file; name a file that the program maps", path);
  size_ = status.st_size;
  block_ = std::max<Bytes>(status.st_blksize, base_page_size());
  is_in_memory_ = system.f_type == TMPFS_MAGIC || system.f_type == HUGETLBFS_MAGIC;
}

PageNodes CachedFile::census() const {
  PageNodes nodes(divide_up(size_, base_page_size()), kNowhere);
  for_each_window(file_, size_, [&](const FileWindow& window) {
    const std::vector<unsigned char> cached = window.cached();
    std::vector<std::size_t> numbers;
    std::vector<void*> addresses;
    for (std::size_t page = 0; page < window.pages(); ++page) {
      if ((cached[page] & 1U) == 0) continue;
      numbers.push_back(window.first_page() + page);
      addresses.push_back(window.touch(page));
    }
    const std::vector<int> found = nodes_of_pages(addresses);
    for (std::size_t index = 0; index < found.size(); ++index)
      nodes[numbers[index]] = static_cast<std::int16_t>(found[index]);
  });
  return nodes;
}

// The kernel moves a run of pages with one target as a batch, so each node gets a call of its own.
void CachedFile::move(const PageNodes& targets) const {
  for_each_window(file_, size_, [&](const FileWindow& window) {
    std::map<int, std::vector<void*>> by_target;
    for (std::size_t page = 0; page < window.pages(); ++page) {
      const int target = targets[window.first_page() + page];
      if (target != kNowhere) by_target[target].push_back(window.touch(page));
    }
    for (auto& [target, addresses] : by_target) {
      const std::vector<int> nodes(addresses.size(), target);
      std::vector<int> outcomes(addresses.size());
      move_pages(0, addresses.size(), addresses.data(), nodes.data(), outcomes.data(),
                 MPOL_MF_MOVE);
    }
  });
}

// A thread of its own takes the policy, so that the caller's stays as it is.
void CachedFile::read_under(const MemoryPolicy& policy) const {
  const auto read_whole = [&] {
    set_memory_policy({MemoryMode::interleave, policy.nodes});
    std::vector<char> buffer(kMiB);
    off_t offset = 0;
    while (true) {
      check_stop();
      const ssize_t count = pread(file_.get(), buffer.data(), buffer.size(), offset);
      if (count < 0) throw Error("cannot read {}: {}", path_, errno_text());
      if (count == 0) break;
      offset += count;
    }
  };
  std::async(std::launch::async, read_whole).get();
}

PageNodes CachedFile::striped(const NodeWeights& nodes) const {
  std::vector<std::int16_t> turns;
  for (const auto& [node, weight] : nodes)
    turns.insert(turns.end(), weight, static_cast<std::int16_t>(node));
  const std::size_t pages_per_stripe = is_in_memory_ ? block_ / base_page_size() : 1;
  PageNodes targets(divide_up(size_, base_page_size()));
  for (std::size_t page = 0; page < targets.size(); ++page)
    targets[page] = turns[page / pages_per_stripe % turns.size()];
  return targets;
}

std::optional<std::string> CachedFile::spread(const MemoryPolicy& policy,
                                              const Machine& machine) const {
  Bytes room = 0;
  for (const int node : policy.node_ids()) room += machine.node(node).size;
  if (static_cast<double>(size_) > kLargestShareOfNodes * static_cast<double>(room))
    return fmt::format("its {} would crowd node {}", format_size(size_),
                       format_ids(policy.node_ids()));

  PageNodes targets = striped(policy.nodes);
  if (is_in_memory_) {
    // A hole in the file must stay one, since touching it would take memory.
    const PageNodes present = census();
    for (std::size_t page = 0; page < targets.size(); ++page) {
      if (present[page] == kNowhere) targets[page] = kNowhere;
    }
    return restore(targets);
  }
  // The checks only save reading the disk again, and tell whether that has worked.
  if (is_spread_like(census(), targets)) return std::nullopt;
  drop();
  read_under(policy);
  if (has_shares_of(census(), targets)) return std::nullopt;
  return kHeldByOthers;
}

std::optional<std::string> CachedFile::restore(const PageNodes& nodes) const {
  if (nodes.size() != divide_up(size_, base_page_size())) return "its size has changed";
  move(nodes);
  if (has_shares_of(census(), nodes)) return std::nullopt;
  return kHeldByOthers;
}

std::optional<std::string> CachedFile::drop() const {
  if (is_in_memory_) return "it lies on tmpfs, where no page can be left to the first touch";
  // Only clean pages are dropped.
  fdatasync(file_.get());
  posix_fadvise(file_.get(), 0, 0, POSIX_FADV_DONTNEED);
  if (faccessat(AT_FDCWD, path_.c_str(), W_OK, AT_EACCESS) != 0) return std::nullopt;
  double cached = 0;
  for_each_window(file_, size_, [&](const FileWindow& window) {
    for (const unsigned char flags : window.cached()) cached += flags & 1U;
  });
  const auto pages = static_cast<double>(divide_up(size_, base_page_size()));
  if (cached <= kMostAstray * pages) return std::nullopt;
  return kHeldByOthers;
}

}  // namespace numagauge
