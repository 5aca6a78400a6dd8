// OpenCL's C++ bindings, as we use them.
#pragma once

#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 200
// Debian 12's bindings do not compile with a minimum of 1.2, which is all that we need.
#define CL_HPP_MINIMUM_OPENCL_VERSION 110
#include <CL/opencl.hpp>
#include <vector>

#include "base/error.hpp"

namespace numagauge::microbench {

// Turns OpenCL's exceptions into ours, with a remedy.
auto explained(const auto& calls) {
  try {
    return calls();
  } catch (const cl::Error& error) {
    if (error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE || error.err() == CL_OUT_OF_HOST_MEMORY)
      throw Skipped("the device is out of memory; end other work on it");
    throw Error("OpenCL's {} failed with error {}; check the driver with clinfo", error.what(),
                error.err());
  }
}

// In the order of list_devices().
const std::vector<cl::Device>& opencl_devices();

}  // namespace numagauge::microbench
