cmake_minimum_required(VERSION 3.22)
project(triad LANGUAGES C)

find_package(numagauge REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(triad triad.c)
target_link_libraries(triad PRIVATE numagauge::placement OpenMP::OpenMP_C)
