# An object library, so that the linker keeps each probe's registration.
if(TARGET external::OpenCL)
  numagauge_folder(microbench OBJECT EXCLUDE device/none USES harness LIBRARIES external::hwy external::hwloc external::OpenCL OpenMP::OpenMP_CXX)
else()
  numagauge_folder(microbench OBJECT EXCLUDE device/opencl USES harness LIBRARIES external::hwy OpenMP::OpenMP_CXX)
endif()
