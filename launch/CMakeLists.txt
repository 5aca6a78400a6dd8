numagauge_folder(launch STATIC UNTIMED EXCLUDE "^(preload|samples)/" USES harness LIBRARIES external::numa)

# It is loaded into other people's programs, so it depends on libc alone, exports only what it
# interposes, and binds at once, since its signal handlers must not enter the dynamic linker.
file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.cpp)
add_library(numagauge-preload MODULE ${preload_sources})
target_include_directories(numagauge-preload PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(numagauge-preload PRIVATE -O2 -Wall -Wextra -fno-exceptions -fno-rtti -fno-threadsafe-statics
                       -fvisibility=hidden -ftls-model=initial-exec -U_FORTIFY_SOURCE $<$<BOOL:${NUMAGAUGE_WERROR}>:-Werror>)
target_link_options(numagauge-preload PRIVATE LINKER:-z,now LINKER:--as-needed)
target_link_libraries(numagauge-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(numagauge-preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})

# Programs that know nothing of numagauge, for the tests.
if(NUMAGAUGE_TESTS)
  foreach(sample serial_start awkward)
    add_executable(${sample} samples/${sample}.cpp)
    target_link_libraries(${sample} PRIVATE Threads::Threads OpenMP::OpenMP_CXX)
  endforeach()
endif()
