# find_package(numagauge) gives these targets:
#   numagauge::placement  for numagauge.h and placement.hpp
#   numagauge::fortran    for the module, in a project that has enabled Fortran
#   numagauge::benchmark  for benchmark.hpp, beside the project's own Google Benchmark
include("${CMAKE_CURRENT_LIST_DIR}/numagauge-targets.cmake")

# The tarball's libraries need the C++ runtime that comes with them, and a program has only one.
set(numagauge_cxx_runtime "${CMAKE_CURRENT_LIST_DIR}/../../numagauge/cxx/libstdc++.so.6")
if(EXISTS "${numagauge_cxx_runtime}")
  set_property(TARGET numagauge::placement numagauge::benchmark
               APPEND PROPERTY INTERFACE_LINK_LIBRARIES "${numagauge_cxx_runtime}")
endif()

# A compiled module suits only one compiler, so the project that uses it compiles it.
if(CMAKE_Fortran_COMPILER_LOADED AND NOT TARGET numagauge::fortran)
  add_library(numagauge_fortran STATIC EXCLUDE_FROM_ALL
              "${CMAKE_CURRENT_LIST_DIR}/../../../include/numagauge/numagauge.f90")
  set_target_properties(numagauge_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON
                        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/numagauge_module")
  target_include_directories(numagauge_fortran PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/numagauge_module")
  target_link_libraries(numagauge_fortran PUBLIC numagauge::placement)
  add_library(numagauge::fortran ALIAS numagauge_fortran)
endif()
