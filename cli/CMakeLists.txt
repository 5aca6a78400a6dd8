file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(numagauge ${sources})
target_link_libraries(numagauge PRIVATE numagauge_apps numagauge_microbench numagauge_early_mask CLI11::CLI11)
set_target_properties(numagauge PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
