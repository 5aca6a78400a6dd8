// The host's memory modules, from what an ordinary user may read. The firmware's own table is
// root's, but udev publishes it, and the kernel's EDAC drivers describe the memory controllers.
#pragma once

#include <string>

#include "results/records/memory_record.hpp"

namespace numagauge {

struct DimmSources {
  // udev's properties of the firmware's DMI device, one "E:KEY=VALUE" a line.
  std::string udev_file = "/run/udev/data/+dmi:id";
  // A folder for each memory controller, with one for each DIMM or rank in it.
  std::string edac_folder = "/sys/devices/system/edac/mc";
};

// It guesses nothing: where the sources do not settle the channels or the speed, the record says
// why. `sockets` counts all of the machine's.
MemoryRecord read_memory_modules(int sockets, const DimmSources& sources = {});

}  // namespace numagauge
