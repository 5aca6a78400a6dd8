#include "launch/inspect/memory.hpp"

#include <algorithm>
#include <cstdio>
#include <set>

#include "base/numa_maps.hpp"

namespace numagauge::inspection {
namespace {

// A line of `maps`. Unlike numa_maps, it has the device, the permissions and the plain path.
struct MapsLine {
  std::string device;  // as mountinfo writes it
  std::string name;
  bool is_executable = false;
};

std::map<std::uint64_t, MapsLine> lines_by_address(std::string_view maps) {
  std::map<std::uint64_t, MapsLine> lines;
  for (const std::string& line : split(maps, '\n')) {
    unsigned long address = 0;
    char execute = 0;
    unsigned major = 0;
    unsigned minor = 0;
    int name_start = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the kernel wrote the numbers
    const int fields = std::sscanf(line.c_str(), "%lx-%*x %*c%*c%c%*c %*x %x:%x %*u %n", &address,
                                   &execute, &major, &minor, &name_start);
    if (fields != 4) continue;
    lines[address] = {fmt::format("{}:{}", major, minor), line.substr(name_start), execute == 'x'};
  }
  return lines;
}

std::set<std::string> tmpfs_devices(std::string_view mountinfo) {
  constexpr std::size_t kDeviceField = 2;
  std::set<std::string> devices;
  for (const std::string& line : split(mountinfo, '\n')) {
    if (line.find(" - tmpfs ") != std::string::npos)
      devices.insert(split(line, ' ').at(kDeviceField));
  }
  return devices;
}

bool names_shared_memory(const std::string& name) {
  return name.starts_with("/dev/zero") || name.starts_with("/SYSV") ||
         name.starts_with("/memfd:") || name.starts_with("[anon_shmem:");
}

// The kernel does not tell on which nodes the written pages are, so each node gives its share.
Area split_off_written_pages(Area& area, Bytes anonymous) {
  const double share = static_cast<double>(anonymous) / static_cast<double>(total_of(area.bytes));
  Area written = area;
  written.kind = MemoryKind::anonymous;
  for (auto& [node, bytes] : written.bytes) {
    bytes = static_cast<Bytes>(share * static_cast<double>(bytes));
    area.bytes[node] -= bytes;
  }
  return written;
}

}  // namespace

Bytes total_of(const BytesByNode& bytes) {
  Bytes total = 0;
  for (const auto& [node, on_node] : bytes) total += on_node;
  return total;
}

void add_to(BytesByNode& sum, const BytesByNode& more) {
  for (const auto& [node, bytes] : more) sum[node] += bytes;
}

std::vector<Area> parse_areas(std::string_view numa_maps, std::string_view maps,
                              std::string_view mountinfo) {
  std::map<std::uint64_t, MapsLine> details = lines_by_address(maps);
  const std::set<std::string> in_memory = tmpfs_devices(mountinfo);
  std::set<std::string> code_files;
  for (const auto& [address, line] : details) {
    if (line.is_executable && line.name.starts_with('/')) code_files.insert(line.name);
  }

  std::vector<Area> areas;
  for (const NumaMapsLine& line : parse_numa_maps(numa_maps)) {
    if (line.bytes.empty()) continue;
    const MapsLine& detail = details[line.address];
    Area area{.address = line.address,
              .name = detail.name,
              .policy = line.policy,
              .is_code = code_files.contains(detail.name),
              .bytes = line.bytes};
    if (line.is_hugetlb) {
      area.kind = MemoryKind::hugetlb;
    } else if (!line.file.empty()) {
      const bool is_shared = names_shared_memory(area.name) || in_memory.contains(detail.device);
      area.kind = is_shared ? MemoryKind::shared : MemoryKind::file;
      areas.push_back(split_off_written_pages(area, line.anonymous));
    }
    areas.push_back(area);
  }
  std::erase_if(areas, [](const Area& area) { return total_of(area.bytes) == 0; });
  std::ranges::stable_sort(areas, std::greater{},
                           [](const Area& area) { return total_of(area.bytes); });
  return areas;
}

}  // namespace numagauge::inspection
