// A process's /proc/PID/numa_maps: on which nodes each of its mappings lies.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

// "7f00 prefer (many):0-1 file=/a\040b anon=3 mapmax=2 N0=5 N1=2 kernelpagesize_kB=4"
struct NumaMapsLine {
  std::uint64_t address = 0;
  std::string policy;
  std::string file;  // empty if it maps none
  bool is_hugetlb = false;
  Bytes anonymous = 0;
  std::uint64_t most_mappers = 1;  // the processes that map its most shared page
  std::map<int, Bytes> bytes;      // by node
};

std::vector<NumaMapsLine> parse_numa_maps(std::string_view text);

}  // namespace numagauge
