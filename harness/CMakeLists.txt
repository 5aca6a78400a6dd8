# What the installed library needs of the harness. The rest may link likwid, which is under the GPL.
set(evidence application/placement_facts.cpp host/dimm_slots.cpp host/dimms.cpp host/environment.cpp
    run/lost_time.cpp run/other_work.cpp)
add_library(numagauge_evidence STATIC ${evidence})
target_link_libraries(numagauge_evidence PUBLIC numagauge_placement numagauge_results)
numagauge_untimed(numagauge_evidence)
list(JOIN evidence "|" any_evidence)

# numagauge::benchmark, for users' own kernels.
numagauge_installed_library(benchmark public/kernel_cases.cpp public/kernel_flags.cpp public/kernel_trial.cpp)
target_link_libraries(numagauge-benchmark PRIVATE numagauge_evidence numagauge_existing)

numagauge_folder(harness STATIC UNTIMED EXCLUDE "likwid_helper|^(public|samples)/|${any_evidence}"
                 USES evidence LIBRARIES benchmark::benchmark external::hwy)
set_source_files_properties(host/environment.cpp PROPERTIES COMPILE_DEFINITIONS
  "NUMAGAUGE_VERSION=\"${PROJECT_VERSION}\";NUMAGAUGE_BUILD_TYPE=\"${CMAKE_BUILD_TYPE}\";NUMAGAUGE_SANITIZE=\"${NUMAGAUGE_SANITIZE}\"")

if(TARGET external::likwid)
  add_executable(numagauge-likwid counters/likwid_helper.cpp)
  target_link_libraries(numagauge-likwid PRIVATE numagauge_options external::likwid ${CMAKE_DL_LIBS})
  set_target_properties(numagauge-likwid PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})
endif()
numagauge_embed(numagauge_harness processors.inc ${CMAKE_CURRENT_SOURCE_DIR}/counters/processors.toml)
# likwid looks for a group in a folder that has its name for the processor.
function(likwid_group file group)
  foreach(processor ${ARGN})
    numagauge_data_file(counters/groups/${file}.txt groups/${processor}/NUMAGAUGE_${group}.txt)
  endforeach()
endfunction()
likwid_group(haswell_loads LOADS haswellEP broadwellEP)
likwid_group(skylake_loads LOADS skylakeX)
likwid_group(cascade_lake_loads LOADS CLX ICX SPR EMR GNR)
likwid_group(zen_fills FILLS zen zen2 zen3)
likwid_group(zen4_fills FILLS zen4 zen4c zen5)
likwid_group(sapphire_rapids_link UPI SPR)
likwid_group(granite_rapids_link UPI GNR)
likwid_group(sierra_forest_link UPI SRF)

if(NUMAGAUGE_LIKWID_MARKERS)
  set_source_files_properties(run/markers.cpp PROPERTIES COMPILE_DEFINITIONS NUMAGAUGE_LIKWID_MARKERS)
  target_link_libraries(numagauge_harness PRIVATE external::likwid)
endif()
