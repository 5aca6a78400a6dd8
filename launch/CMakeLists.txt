numagauge_folder(launch STATIC UNTIMED EXCLUDE "^(preload|samples)/" USES harness LIBRARIES external::numa)
add_subdirectory(preload)

# Programs that know nothing of numagauge, for the tests.
if(NUMAGAUGE_TESTS)
  foreach(sample serial_start awkward)
    add_executable(${sample} samples/${sample}.cpp)
    target_link_libraries(${sample} PRIVATE Threads::Threads OpenMP::OpenMP_CXX)
  endforeach()
endif()
