// Memory traffic from an OpenCL device. A build without OpenCL has no devices.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "harness/run/probe_buffer.hpp"

namespace numagauge::microbench {

struct DeviceInfo {
  std::string name;
  bool is_cpu = false;
  bool has_svm = false;
  bool has_own_memory = false;  // as a discrete GPU has
  Bytes largest_buffer = 0;
  std::vector<int> near_cpus;  // by hwloc; all of them if it cannot tell
};
// Numbered over all platforms.
const std::vector<DeviceInfo>& list_devices();
// How to get a device, for when there is none.
std::string device_remedy();

// A copy kernel between device buffers; the same on shared virtual memory; a copy from pinned host
// memory; and a fill.
enum class Activity { kernel, svm, pinned, fill };
inline const Names<Activity> kActivityNames{"activity", {"kernel", "svm", "pinned", "fill"}};

class DeviceWork {
 public:
  // Host buffers go on the node that `buffer_spec` names. The first launch compiles, so it has
  // happened on return.
  static std::shared_ptr<DeviceWork> make(std::size_t device, Activity activity,
                                          const Machine& machine, const BufferSpec& buffer_spec);

  DeviceWork() = default;
  DeviceWork(const DeviceWork&) = delete;
  DeviceWork& operator=(const DeviceWork&) = delete;
  virtual ~DeviceWork() = default;

  // Does it once and waits. Returns the bytes read and written, or for `pinned` the bytes sent.
  virtual Bytes run() = 0;
  // Spoils the output, so that `verify` sees this repetition's work.
  virtual void spoil() = 0;
  // Throws Invalid for wrong data or misplaced host pages; returns their node, if there are any.
  virtual std::optional<int> verify() = 0;
};

}  // namespace numagauge::microbench
