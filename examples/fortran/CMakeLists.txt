cmake_minimum_required(VERSION 3.22)
project(smooth LANGUAGES Fortran)

find_package(numagauge REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(smooth smooth.f90)
target_link_libraries(smooth PRIVATE numagauge::fortran OpenMP::OpenMP_Fortran)
