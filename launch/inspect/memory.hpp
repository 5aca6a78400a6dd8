// Where another process's memory lies.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"

namespace numagauge::inspection {

// Shared memory is what has no disk behind it: System V's, memfd's and the files of a tmpfs.
enum class MemoryKind { anonymous, shared, file, hugetlb };
inline const Names<MemoryKind> kMemoryKindNames{"kind", {"anonymous", "shared", "file", "hugetlb"}};

using BytesByNode = std::map<int, Bytes>;
Bytes total_of(const BytesByNode& bytes);
void add_to(BytesByNode& sum, const BytesByNode& more);

// The resident pages of one mapping. A private mapping of a file gives two, since the pages that
// the process has written to are anonymous.
struct Area {
  std::uint64_t address = 0;
  std::string name;  // a path, "[heap]" or "[stack]", or empty
  MemoryKind kind = MemoryKind::anonymous;
  std::string policy;    // in the kernel's words, such as "interleave:0-3"
  bool is_code = false;  // its file is a program or a library
  BytesByNode bytes;
};

// From the text of a process's files in /proc. The largest comes first.
std::vector<Area> parse_areas(std::string_view numa_maps, std::string_view maps,
                              std::string_view mountinfo);

}  // namespace numagauge::inspection
