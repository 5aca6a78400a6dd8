cmake_minimum_required(VERSION 3.22)
project(axpy LANGUAGES CXX)

find_package(numagauge REQUIRED)
find_package(benchmark REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(axpy axpy.cpp)
target_link_libraries(axpy PRIVATE numagauge::benchmark benchmark::benchmark OpenMP::OpenMP_CXX)
