if(NUMAGAUGE_LIBDW AND TARGET external::dw)
  set(libdw external::dw)
  set(unused_reader "debug_info_absent")
else()
  set(unused_reader "debug_info_libdw")
endif()
numagauge_folder(launch STATIC UNTIMED EXCLUDE "^(preload|samples|timer)/|${unused_reader}" USES harness
                 LIBRARIES external::numa external::pcre2-8 ${libdw})
add_subdirectory(preload)

# It runs under the program's OMP_PROC_BIND, so it must not link an OpenMP runtime.
add_executable(numagauge-timer timer/main.cpp)
target_link_libraries(numagauge-timer PRIVATE numagauge_options)
set_target_properties(numagauge-timer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})
add_dependencies(numagauge_launch numagauge-timer)

# Programs that know nothing of numagauge, for the tests.
if(NUMAGAUGE_TESTS)
  foreach(sample serial_start awkward)
    add_executable(${sample} samples/${sample}.cpp)
    target_link_libraries(${sample} PRIVATE Threads::Threads OpenMP::OpenMP_CXX)
  endforeach()
endif()
