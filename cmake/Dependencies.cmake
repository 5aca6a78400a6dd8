# Finds every library before it complains, so that one message names all that are missing.
set(missing "")

macro(need_package name debian)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    list(APPEND missing "${name} (Debian: ${debian})")
  endif()
endmacro()

# For libraries without a CMake package of their own. Defines the target external::NAME.
function(find_plain_library name header)
  find_path(${name}_INCLUDE_DIR ${header})
  find_library(${name}_LIBRARY ${name})
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(external::${name} UNKNOWN IMPORTED)
    set_target_properties(external::${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                          INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
  endif()
endfunction()

macro(need_library name header debian)
  find_plain_library(${name} ${header})
  if(NOT TARGET external::${name})
    list(APPEND missing "${name} (Debian: ${debian})")
  endif()
endmacro()

need_package(Threads libc6-dev)
need_package(OpenMP "g++, or libomp-dev for Clang" COMPONENTS CXX)
need_package(fmt libfmt-dev)
need_package(nlohmann_json nlohmann-json3-dev)
need_package(CLI11 libcli11-dev)
need_package(benchmark libbenchmark-dev)
need_package(PNG libpng-dev)
need_package(TIFF libtiff-dev)
need_package(JPEG libjpeg-dev)
need_package(ZLIB zlib1g-dev)
need_library(hwloc hwloc.h libhwloc-dev)
need_library(numa numaif.h libnuma-dev)
need_library(hwy hwy/highway.h libhwy-dev)
need_library(xxhash xxhash.h libxxhash-dev)
need_library(pcre2-8 pcre2.h libpcre2-dev)
need_package(tomlplusplus libtomlplusplus-dev)
if(NUMAGAUGE_TESTS)
  need_package(GTest "libgtest-dev and libgmock-dev")
  need_library(rapidcheck rapidcheck.h librapidcheck-dev)
endif()

if(missing)
  list(JOIN missing "\n  " lines)
  message(FATAL_ERROR "These libraries are missing:\n  ${lines}\n"
                      "Run scripts/setup, or load their modules and set CMAKE_PREFIX_PATH.")
endif()

# Each instruction set compiles every kernel once more. Servers have AVX2 or better, and the
# extensions beyond plain AVX-512 add nothing that these kernels use.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  set_property(TARGET external::hwy PROPERTY INTERFACE_COMPILE_DEFINITIONS
               "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_EMU128|HWY_SCALAR))")
endif()

set(NUMAGAUGE_PYTHON "" CACHE STRING "A Python with matplotlib and Jinja2, tried first for the report")

# Says what a build goes without.
function(feature option target gives debian)
  if(${option} AND NOT TARGET ${target})
    message(NOTICE "Building without ${gives}: its library was not found (Debian: ${debian}).")
  endif()
endfunction()

option(NUMAGAUGE_OPENCL "Build device-interference if OpenCL is found" ON)
if(NUMAGAUGE_OPENCL)
  find_plain_library(OpenCL CL/opencl.hpp)
endif()
feature(NUMAGAUGE_OPENCL external::OpenCL device-interference ocl-icd-opencl-dev)

option(NUMAGAUGE_LIKWID "Build the helper for --counters if likwid is found" ON)
option(NUMAGAUGE_LIKWID_MARKERS "Add marker regions for likwid-perfctr -m; links the program to GPL-3 likwid" OFF)
if(NUMAGAUGE_LIKWID OR NUMAGAUGE_LIKWID_MARKERS)
  find_plain_library(likwid likwid.h)
endif()
feature(NUMAGAUGE_LIKWID external::likwid "hardware counters" likwid)
if(NUMAGAUGE_LIKWID_MARKERS AND NOT TARGET external::likwid)
  message(FATAL_ERROR "NUMAGAUGE_LIKWID_MARKERS needs likwid's library (Debian: likwid).")
endif()

option(NUMAGAUGE_FFTW "Build fft if FFTW is found; this puts the binary under the GPL" ON)
if(NUMAGAUGE_FFTW)
  find_plain_library(fftw3 fftw3.h)
endif()
feature(NUMAGAUGE_FFTW external::fftw3 fft libfftw3-dev)

option(NUMAGAUGE_LIBDW "Let profile name source lines if elfutils' libdw is found" ON)
if(NUMAGAUGE_LIBDW)
  find_plain_library(dw elfutils/libdwfl.h)
endif()
feature(NUMAGAUGE_LIBDW external::dw "source lines in profiles" libdw-dev)
