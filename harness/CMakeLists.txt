numagauge_folder(harness STATIC UNTIMED EXCLUDE likwid_helper USES placement results LIBRARIES benchmark::benchmark external::hwy)
set_source_files_properties(host/environment.cpp PROPERTIES COMPILE_DEFINITIONS
  "NUMAGAUGE_VERSION=\"${PROJECT_VERSION}\";NUMAGAUGE_BUILD_TYPE=\"${CMAKE_BUILD_TYPE}\";NUMAGAUGE_SANITIZE=\"${NUMAGAUGE_SANITIZE}\"")

if(TARGET external::likwid)
  add_executable(numagauge-likwid counters/likwid_helper.cpp)
  target_link_libraries(numagauge-likwid PRIVATE numagauge_options external::likwid)
  set_target_properties(numagauge-likwid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})
endif()
# likwid looks for a group in a folder that is named after the processor.
foreach(processor skylakeX CLX ICX SPR EMR GNR)
  numagauge_data_file(counters/groups/skylake.txt groups/${processor}/NUMAGAUGE_LOADS.txt)
endforeach()
foreach(processor haswellEP broadwellEP)
  numagauge_data_file(counters/groups/haswell.txt groups/${processor}/NUMAGAUGE_LOADS.txt)
endforeach()

if(NUMAGAUGE_LIKWID_MARKERS)
  set_source_files_properties(run/markers.cpp PROPERTIES COMPILE_DEFINITIONS NUMAGAUGE_LIKWID_MARKERS)
  target_link_libraries(numagauge_harness PRIVATE external::likwid)
endif()
