// The memory modules of a machine, from which its theoretical peak bandwidth follows.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace numagauge {

// A slot for a DIMM. Whatever the source does not state keeps its default here.
struct DimmRecord {
  std::string locator;  // the source's name for the slot
  int socket = -1;
  std::string channel;  // a label that only the slots of one channel share
  Bytes bytes = 0;      // 0 for an empty slot
  std::string type;     // "DDR5"
  int speed_mts = 0;    // what it runs at, in millions of transfers a second
  int rated_speed_mts = 0;
  int width_bits = 0;

  bool operator==(const DimmRecord&) const = default;
};

// It describes the whole machine, whatever part of that a run was granted.
struct MemoryRecord {
  // "udev", "EDAC", "udev and EDAC" or "--memory-channels"; empty if there is none.
  std::string source;
  // Why the peak is unknown, and how to supply it. Empty if it is known, and in old run folders.
  std::string missing;
  std::vector<DimmRecord> slots;
  int channels = 0;   // those that hold a DIMM, on all sockets together; 0 if unknown
  int speed_mts = 0;  // that of the slowest DIMM; 0 if unknown
  std::string type;   // empty if unknown

  // Channels times transfers times 8 bytes, if both are known.
  std::optional<double> peak_gigabytes_per_second() const;

  bool operator==(const MemoryRecord&) const = default;
};

// The flag by which users state their memory, and its line of help.
inline constexpr const char* kMemoryChannelsFlag = "memory-channels";
inline constexpr const char* kMemoryChannelsHelp =
    "the filled memory channels of the whole machine and their speed in MT/s, as in 16xDDR5-4800";
// Reads "16xDDR5-4800" or "16x4800". Throws InputError for anything else.
MemoryRecord parse_memory_channels(std::string_view text);

}  // namespace numagauge
