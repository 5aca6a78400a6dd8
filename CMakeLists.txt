cmake_minimum_required(VERSION 3.22)
project(numagauge VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "NUMA benchmarks that say which placement of pages and work to use")

option(NUMAGAUGE_TESTS "Build the tests (needs GoogleTest and RapidCheck)" OFF)
option(NUMAGAUGE_WERROR "Treat compiler warnings as errors" OFF)
set(NUMAGAUGE_SANITIZE "" CACHE STRING "Sanitizers, as for -fsanitize=")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A file spends most of its compile time on the same standard templates as its neighbours, so each
# target is compiled as one unit. File-local names must therefore differ within a target.
option(CMAKE_UNITY_BUILD "Compile each target's files together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# Libraries from modules or conda-forge are found after installation too.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

foreach(folder base topology placement results harness microbench apps launch cli scripts)
  add_subdirectory(${folder})
endforeach()

include(cmake/Install.cmake)
