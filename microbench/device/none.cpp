#include "microbench/device/device.hpp"

namespace numagauge::microbench {

const std::vector<DeviceInfo>& list_devices() {
  static const std::vector<DeviceInfo> none;
  return none;
}

std::string device_remedy() {
  return "this numagauge was built without OpenCL; install ocl-icd-opencl-dev and build again";
}

std::shared_ptr<DeviceWork> DeviceWork::make(std::size_t /*device*/, Activity /*activity*/,
                                             const Machine& /*machine*/,
                                             const BufferSpec& /*buffer_spec*/) {
  throw Skipped("{}", device_remedy());
}

}  // namespace numagauge::microbench
