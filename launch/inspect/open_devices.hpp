// The GPUs and network cards that another process has open.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace numagauge::inspection {

struct OpenDevice {
  std::string kind;         // "gpu" or "nic"
  std::string name;         // such as nvidia0, renderD128, mlx5_0 or eth0
  std::optional<int> node;  // absent where the firmware names none

  auto operator<=>(const OpenDevice&) const = default;
};

// The name of the interface that has each of this host's addresses, which are written as in
// /proc/net/tcp.
using InterfaceNames = std::map<std::string, std::string>;
InterfaceNames interface_names();

// `process` is the process's folder in /proc. A card counts if the process has its device file
// open, or has a socket at its address. Tests give a `root` that stands for "/".
std::vector<OpenDevice> open_devices(const std::string& process, const InterfaceNames& interfaces,
                                     const std::string& root = "");

}  // namespace numagauge::inspection
