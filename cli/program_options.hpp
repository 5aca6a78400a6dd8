// What `exec` and `advise` share.
#pragma once

#include <filesystem>

#include "cli/command.hpp"
#include "launch/exec/cached_file.hpp"
#include "launch/exec/launch.hpp"

namespace numagauge::cli {

inline const Option kArmAfterOption{
    "arm-after", "SECONDS",
    "auto-next-touch: arm this long after the first thread starts, not at once"};
inline const Option kSerialLimitOption{
    "serial-limit", "SIZE", "auto-next-touch: what the serial phase may take from the first node"};
inline const Option kNearOption{"near", "DEVICE",
                                "run beside a GPU, network card or disk, as 'numagauge topo' names "
                                "it; gpu is the local rank's"};
inline const Option kDryMachineOption{
    kMachineOption.name, kMachineOption.value,
    "with --dry-run: another machine, as hwloc's lstopo exports it"};

// A launch that holds only the flags that take one value in both commands. Throws InputError for a
// bad one.
inline Launch shared_launch_options(const Arguments& arguments) {
  if (arguments.has("machine") && !arguments.has("dry-run"))
    throw InputError("nothing can run on the machine in a file; add --dry-run");
  Launch launch;
  if (arguments.get("arm-after", "0") != "0")
    launch.arm_after_seconds = arguments.parsed("arm-after", "", parse_duration);
  if (arguments.has("serial-limit"))
    launch.serial_limit = arguments.parsed("serial-limit", "", parse_size);
  if (arguments.has("near")) {
    launch.near = arguments.get("near");
    launch.devices =
        arguments.has("machine") ? devices_in_xml(arguments.get("machine")) : host_devices();
    find_device(launch.devices, launch.near, 0);
  }
  if (!arguments.has("files")) return launch;
  for (const std::string& path : arguments.lists.at("files")) {
    const CachedFile readable(path);
    launch.files.push_back(std::filesystem::canonical(path));
  }
  return launch;
}

}  // namespace numagauge::cli
