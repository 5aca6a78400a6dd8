// Finds OpenCL's devices, and asks what they can do.
#include "microbench/device/opencl.hpp"
// hwloc's helper needs OpenCL's version to be chosen first.
#include <hwloc.h>
#include <hwloc/opencl.h>

#include "microbench/device/device.hpp"

namespace numagauge::microbench {
namespace {

// Asking fails where there is no driver at all, and on a platform without devices.
std::vector<cl::Device> find_devices() {
  std::vector<cl::Platform> platforms;
  try {
    cl::Platform::get(&platforms);
  } catch (const cl::Error&) {
    return {};
  }
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      all.insert(all.end(), devices.begin(), devices.end());
    } catch (const cl::Error&) {  // NOLINT(bugprone-empty-catch): the other platforms still count
    }
  }
  return all;
}

// A device of OpenCL 1.2 does not know the question.
bool has_svm(const cl::Device& device) {
  try {
    return device.getInfo<CL_DEVICE_SVM_CAPABILITIES>() != 0;
  } catch (const cl::Error&) {
    return false;
  }
}

// OpenCL 2.0 deprecates the question, so the bindings lack it, but drivers still answer.
bool has_own_memory(const cl::Device& device) {
  cl_bool is_unified = CL_TRUE;
  clGetDeviceInfo(device(), CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof(is_unified), &is_unified,
                  nullptr);
  return is_unified == CL_FALSE;
}

std::vector<int> cpus_near(const cl::Device& device) {
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) return {};
  const std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)> topology(
      handle, hwloc_topology_destroy);
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> set(hwloc_bitmap_alloc(),
                                                                          hwloc_bitmap_free);
  if (hwloc_topology_load(handle) != 0) return {};
  if (hwloc_opencl_get_device_cpuset(handle, device(), set.get()) != 0) return {};
  std::vector<int> cpus;
  for (int cpu = hwloc_bitmap_first(set.get()); cpu >= 0; cpu = hwloc_bitmap_next(set.get(), cpu))
    cpus.push_back(cpu);
  return cpus;
}

std::vector<DeviceInfo> describe_devices() {
  std::vector<DeviceInfo> infos;
  for (const cl::Device& device : opencl_devices()) {
    infos.push_back({.name = device.getInfo<CL_DEVICE_NAME>(),
                     .is_cpu = (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_CPU) != 0,
                     .has_svm = has_svm(device),
                     .has_own_memory = has_own_memory(device),
                     .largest_buffer = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>(),
                     .near_cpus = cpus_near(device)});
  }
  return infos;
}

}  // namespace

// The list is never destroyed, since a driver may be unloaded before static objects are.
const std::vector<cl::Device>& opencl_devices() {
  static const auto* const devices = new std::vector(find_devices());
  return *devices;
}

const std::vector<DeviceInfo>& list_devices() {
  static const std::vector<DeviceInfo> all = explained(describe_devices);
  return all;
}

std::string device_remedy() {
  return "OpenCL finds no device; install the device's OpenCL driver, and check it with clinfo";
}

}  // namespace numagauge::microbench
