// The two lists of memory slots that a system may offer. Each is empty where it does not.
#pragma once

#include <string>
#include <vector>

#include "results/records/memory_record.hpp"

namespace numagauge {

// Every slot for DRAM, filled or not. The slots have channels only if the firmware names them all.
std::vector<DimmRecord> slots_from_udev(const std::string& file, int sockets);
// The filled slots, with their channels where the driver knows them, and without speeds.
std::vector<DimmRecord> slots_from_edac(const std::string& folder, int sockets);

}  // namespace numagauge
