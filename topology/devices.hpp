// The GPUs, network cards and disks, and the CPUs that each is near. They are no part of Machine,
// because finding them takes hwloc much longer than all the rest.
#pragma once

#include <string>
#include <vector>

#include "base/names.hpp"
#include "topology/machine.hpp"

namespace numagauge {

struct IoDevice {
  enum class Kind { gpu, nic, disk };

  Kind kind = Kind::gpu;
  // All that it answers to. A GPU's first is "gpu0" and so on, as its runtime counts them.
  std::vector<std::string> names;
  std::string pci;  // "0000:c1:00.0"
  std::string model;
  std::vector<int> cpus;   // granted or not
  std::vector<int> nodes;  // those with these CPUs
  bool has_home = true;    // false if the firmware puts it near all of several nodes
};
using IoDevices = std::vector<IoDevice>;
inline const Names<IoDevice::Kind> kIoKindNames{"kind of device", {"gpu", "nic", "disk"}};

// The GPUs come first. Both throw as Machine's functions of the same kind do.
IoDevices host_devices();
IoDevices devices_in_xml(const std::string& path);

// Finds a device by a name or its PCI address. "gpu" is that of the local rank: the ranks take
// turns over the GPUs, or over those that CUDA_VISIBLE_DEVICES and its kin list. Throws InputError.
const IoDevice& find_device(const IoDevices& devices, const std::string& name, int local_rank);

// For `topo`: a paragraph that lists them by node, or nothing if there are none.
std::string describe_devices(const IoDevices& devices);

}  // namespace numagauge
