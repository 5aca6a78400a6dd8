#include "placement/existing/address_space.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <locale>
#include <sstream>

#include "base/error.hpp"
#include "base/files.hpp"
#include "placement/pages/kernel.hpp"

namespace numagauge {
namespace {

// "7f3a00000000-7f3a00200000 rw-p 00000000 08:01 1234   /data/field.bin"
MappedArea parse_area(const std::string& line) {
  std::istringstream fields(line);
  fields.imbue(std::locale::classic());
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  std::string access;
  std::string offset;
  std::string device;
  std::string inode;
  std::string name;
  fields >> std::hex >> begin >> dash >> end >> access >> offset >> device >> inode;
  std::getline(fields, name);
  return {.bytes = {reinterpret_cast<std::byte*>(begin), end - begin},
          .is_writable = access.starts_with("rw"),
          .is_shared = access.ends_with('s'),
          .has_file = inode != "0",
          .name = std::string(trim(name))};
}

void add_detail(const std::string& line, MappedArea& area) {
  if (const auto kib = table_value(line, "KernelPageSize")) area.page_size = *kib * kKiB;
  if (const auto kib = table_value(line, "AnonHugePages")) area.in_huge_pages = *kib * kKiB;
}

// An entry of /proc/self/pagemap describes one page.
bool is_own_page(std::uint64_t entry) {
  constexpr std::uint64_t kMappedOnlyHere = std::uint64_t{1} << 56;
  constexpr std::uint64_t kOfFile = std::uint64_t{1} << 61;
  return (entry & kMappedOnlyHere) != 0 && (entry & kOfFile) == 0;
}

[[noreturn]] void refuse_gap(std::span<std::byte> range, const std::byte* gap) {
  throw Error(
      "nothing is mapped {} bytes into the array; check the pointer, and give the size in bytes",
      gap - range.data());
}

}  // namespace

// Other threads may change the list while we read it, so an area can show up twice.
std::vector<MappedArea> areas_under(std::span<std::byte> range, Details details) {
  const char* path = details == Details::yes ? "/proc/self/smaps" : "/proc/self/maps";
  std::ifstream file(path);
  if (!file) throw Error("cannot read {}: {}; mount /proc", path, errno_text());

  std::vector<MappedArea> areas;
  const std::byte* covered = range.data();
  const std::byte* const end = range.data() + range.size();
  bool keeps_details = false;
  for (std::string line; std::getline(file, line);) {
    const bool starts_area = line.find('-') < line.find(' ');
    if (!starts_area) {
      if (keeps_details) add_detail(line, areas.back());
      continue;
    }
    if (covered >= end) break;
    MappedArea area = parse_area(line);
    const std::byte* area_end = area.bytes.data() + area.bytes.size();
    keeps_details = area_end > covered;
    if (!keeps_details) continue;
    if (area.bytes.data() > covered) refuse_gap(range, covered);
    covered = area_end;
    areas.push_back(std::move(area));
  }
  if (covered < end) refuse_gap(range, covered);
  return areas;
}

Bytes bytes_not_yet_own(std::span<std::byte> pages) {
  constexpr std::size_t kEntriesAtOnce = 65536;
  const Descriptor table(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  const Bytes page = base_page_size();
  const std::size_t first = reinterpret_cast<std::uintptr_t>(pages.data()) / page;
  const std::size_t end = first + pages.size() / page;
  Bytes own = 0;
  for (std::size_t index = first; index < end; index += kEntriesAtOnce) {
    std::vector<std::uint64_t> entries(std::min(kEntriesAtOnce, end - index));
    const auto size = static_cast<ssize_t>(entries.size() * sizeof(std::uint64_t));
    const auto offset = static_cast<off_t>(index * sizeof(std::uint64_t));
    if (pread(table.get(), entries.data(), size, offset) != size) return 0;
    own += page * std::ranges::count_if(entries, is_own_page);
  }
  return pages.size() - own;
}

}  // namespace numagauge
