file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  list(REMOVE_ITEM sources next_touch/absent.cpp)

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
  list(APPEND sources next_touch/absent.cpp)
endif()

# It is loaded into other people's programs, so it depends on libc alone, exports only what it
# interposes, and binds at once, since its signal handlers must not enter the dynamic linker.
add_library(numagauge-preload MODULE ${sources})
target_include_directories(numagauge-preload PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(numagauge-preload PRIVATE -O2 -Wall -Wextra -Wno-missing-field-initializers
                       -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
                       -fvisibility-inlines-hidden -ftls-model=initial-exec -U_FORTIFY_SOURCE
                       -U_GLIBCXX_ASSERTIONS $<$<BOOL:${NUMAGAUGE_WERROR}>:-Werror>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # It moves signal frames between stacks, which a shadow stack would take for an attack.
  target_compile_options(numagauge-preload PRIVATE -fcf-protection=none)
endif()
target_link_options(numagauge-preload PRIVATE LINKER:-z,now LINKER:--as-needed)
target_link_libraries(numagauge-preload PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(numagauge-preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${NUMAGAUGE_HELPERS})
