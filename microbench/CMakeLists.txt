add_subdirectory(support)

# An object library, so that the linker keeps each probe's registration.
if(TARGET external::OpenCL)
  numagauge_folder(microbench OBJECT EXCLUDE "^support/|device/none" USES probe_support
                   LIBRARIES external::hwloc external::numa external::OpenCL)
else()
  numagauge_folder(microbench OBJECT EXCLUDE "^support/|device/opencl" USES probe_support)
endif()
