// Makes any OpenCL device answer that it has memory of its own, as a discrete GPU does.
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void* param_value, size_t* param_value_size_ret) {
  if (param_name == CL_DEVICE_HOST_UNIFIED_MEMORY) {
    *(cl_bool*)param_value = CL_FALSE;
    return CL_SUCCESS;
  }
  __typeof__(&clGetDeviceInfo) real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
  return real(device, param_name, param_value_size, param_value, param_value_size_ret);
}
