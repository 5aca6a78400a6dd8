file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
set(profiler_sources ${sources})
list(FILTER profiler_sources INCLUDE REGEX "^profile/")
list(REMOVE_ITEM sources ${profiler_sources})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # The profiler's library has decisions of its own in place of these.
  set(decisions next_touch/phases.cpp next_touch/report.cpp)
  list(REMOVE_ITEM sources next_touch/absent.cpp ${decisions})

  # The closing line names system calls, and the kernel's headers know them all.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -E -dM -include sys/syscall.h -x c++ /dev/null
                  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "#define __NR_[a-z0-9_]+ [0-9]+\n" cases "${macros}")
  list(TRANSFORM cases REPLACE "#define __NR_([a-z0-9_]+) ([0-9]+)" "case \\2: return \"\\1\"@end@")
  list(SORT cases)
  list(JOIN cases "" cases)
  set(end ";")
  file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${cases}" @ONLY)
else()
  list(FILTER sources EXCLUDE REGEX "^next_touch/")
  set(decisions next_touch/absent.cpp)
endif()

# It is loaded into other people's programs, so it depends on libc alone, exports only what it
# interposes, and binds at once, since its signal handlers must not enter the dynamic linker.
add_library(numagauge_preloaded OBJECT ${sources})
target_include_directories(numagauge_preloaded PUBLIC ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(numagauge_preloaded PUBLIC -O2 -Wall -Wextra -Wno-missing-field-initializers
                       -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
                       -fvisibility-inlines-hidden -ftls-model=initial-exec -U_FORTIFY_SOURCE
                       -U_GLIBCXX_ASSERTIONS $<$<BOOL:${NUMAGAUGE_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # It moves signal frames between stacks, which a shadow stack would take for an attack.
  target_compile_options(numagauge_preloaded PUBLIC -fcf-protection=none)
endif()
target_link_options(numagauge_preloaded PUBLIC LINKER:-z,now LINKER:--as-needed)
target_link_libraries(numagauge_preloaded PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

function(preloaded_library name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE numagauge_preloaded)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})
endfunction()

preloaded_library(numagauge-preload ${decisions})
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  preloaded_library(numagauge-profile ${profiler_sources})
  # An unwinder of its own shares no lock with the program's exceptions.
  target_link_options(numagauge-profile PRIVATE -static-libgcc)
endif()
