# Planning and the file formats are never timed, so they are compiled lightly. Every other file is
# fully optimised: it holds a pass, the filling of an array or a serial reference.
file(GLOB readers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} io/*.cpp)
list(FILTER readers EXCLUDE REGEX "_(test|fuzz)\\.cpp$")
file(GLOB_RECURSE plans CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *plan.cpp)
set(untimed ${readers} ${plans} dataflow/actor_mapping.cpp srg/start.cpp input_record.cpp)
list(JOIN untimed "|" any_untimed)
set(formats PNG::PNG TIFF::TIFF JPEG::JPEG ZLIB::ZLIB)

# Both are object libraries, so that the linker keeps each application's registration.
numagauge_folder(apps OBJECT EXCLUDE "${any_untimed}|_fuzz\\.cpp$" USES harness probe_support
                 LIBRARIES external::hwy ${formats})
add_library(numagauge_app_plans OBJECT ${untimed})
numagauge_untimed(numagauge_app_plans)
target_link_libraries(numagauge_app_plans PRIVATE numagauge_harness ${formats})
target_sources(numagauge_apps INTERFACE $<TARGET_OBJECTS:numagauge_app_plans>)

if(TARGET external::fftw3)
  target_link_libraries(numagauge_apps PRIVATE external::fftw3)
  target_compile_definitions(numagauge_apps PRIVATE NUMAGAUGE_FFTW)
  target_compile_definitions(numagauge_app_plans PRIVATE NUMAGAUGE_FFTW)
endif()

# Highway's own headers are most of a small kernel's compile time, so a unity build reads them once
# for all kernels. Highway includes the file that HWY_TARGET_INCLUDE names once for each instruction
# set, and each kernel points that name at itself, so the joint file takes it back at its end.
if(CMAKE_UNITY_BUILD)
  file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *simd.cpp)
  set_source_files_properties(${kernels} PROPERTIES HEADER_FILE_ONLY ON)
  list(TRANSFORM kernels REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  set(joint_file ${CMAKE_CURRENT_BINARY_DIR}/all_kernels.cpp)
  file(CONFIGURE OUTPUT ${joint_file} @ONLY CONTENT [[
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "all_kernels.cpp"
#include <hwy/foreach_target.h>
@includes@#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "all_kernels.cpp"
]])
  target_sources(numagauge_apps PRIVATE ${joint_file})
  set_source_files_properties(${joint_file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                              INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
endif()

# The readers that are our own code, for libFuzzer: cmake --preset fuzz.
foreach(format nifti pnm)
  add_executable(${format}_fuzz EXCLUDE_FROM_ALL io/${format}_fuzz.cpp)
  target_link_libraries(${format}_fuzz PRIVATE numagauge_base ${formats})
  if(NUMAGAUGE_SANITIZE MATCHES fuzzer)
    target_sources(${format}_fuzz PRIVATE ${readers})
    target_link_options(${format}_fuzz PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
