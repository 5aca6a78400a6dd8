cmake_minimum_required(VERSION 3.22)
project(example LANGUAGES CXX)

find_package(numagauge REQUIRED)
add_executable(example main.cpp)
target_link_libraries(example PRIVATE numagauge::placement)
