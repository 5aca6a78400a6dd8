# What all of the project's targets share.
add_library(numagauge_options INTERFACE)
target_include_directories(numagauge_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(numagauge_options INTERFACE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# Without contraction, a kernel and its serial reference round alike on every processor.
target_compile_options(numagauge_options INTERFACE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       -ffp-contract=off $<$<BOOL:${NUMAGAUGE_WERROR}>:-Werror>)
if(NUMAGAUGE_SANITIZE)
  target_compile_options(numagauge_options INTERFACE -fsanitize=${NUMAGAUGE_SANITIZE}
                         -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(numagauge_options INTERFACE -fsanitize=${NUMAGAUGE_SANITIZE})
endif()

if(NUMAGAUGE_TESTS)
  enable_testing()
  include(GoogleTest)
endif()

# Code that plans, reads and reports is never inside a timed part, and light optimisation halves
# the time that it takes to compile. Everything else keeps the build type's level.
function(numagauge_untimed target)
  target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
endfunction()

# numagauge_folder(NAME TYPE [UNTIMED] [EXCLUDE regex] [USES ...] [LIBRARIES ...]) makes the target
# numagauge_NAME from the folder's sources, and the program NAME_test from its *_test.cpp.
function(numagauge_folder name type)
  cmake_parse_arguments(arg "UNTIMED" "EXCLUDE" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(arg_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "${arg_EXCLUDE}")
  endif()
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cpp$")
  list(FILTER sources EXCLUDE REGEX "_test\\.cpp$")
  list(TRANSFORM arg_USES PREPEND numagauge_)
  add_library(numagauge_${name} ${type} ${sources})
  target_link_libraries(numagauge_${name} PUBLIC numagauge_options ${arg_USES} PRIVATE ${arg_LIBRARIES})
  # Highway includes a kernel's file once for each instruction set, so that file must stand alone.
  set(kernels ${sources})
  list(FILTER kernels INCLUDE REGEX "simd\\.cpp$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(arg_UNTIMED)
    numagauge_untimed(numagauge_${name})
  endif()
  if(NUMAGAUGE_TESTS AND tests)
    add_executable(${name}_test ${tests})
    target_link_libraries(${name}_test PRIVATE numagauge_${name} ${arg_LIBRARIES} GTest::gmock_main external::rapidcheck)
    if(NOT name MATCHES "base|results")
      target_link_libraries(${name}_test PRIVATE numagauge_early_mask)
    endif()
    # Unoptimised tests compile in half the time, and the code under test is optimised anyway.
    target_compile_options(${name}_test PRIVATE -O0)
    target_compile_definitions(${name}_test PRIVATE NUMAGAUGE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    gtest_discover_tests(${name}_test DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300 LABELS ${name})
  endif()
endfunction()

# The build tree has the same share/ and libexec/ as an installation, so both find their files alike.
function(numagauge_data_file source destination)
  configure_file(${source} ${PROJECT_BINARY_DIR}/share/numagauge/${destination} COPYONLY)
endfunction()
set(NUMAGAUGE_HELPERS ${PROJECT_BINARY_DIR}/libexec/numagauge)

# Writes each file as {"NAME", R"(content)"}, for a source file to include.
function(numagauge_embed target output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(entries "")
  foreach(path ${ARGN})
    get_filename_component(name ${path} NAME_WLE)
    file(READ ${path} text)
    string(APPEND entries "{\"${name}\", R\"toml(${text})toml\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# numagauge_installed_library(NAME SOURCE...) makes libnumagauge-NAME.so, which users know as
# numagauge::NAME. It exports only what the folder's public/exports.map lists.
function(numagauge_installed_library name)
  set(target numagauge-${name})
  add_library(${target} SHARED ${ARGN})
  numagauge_untimed(${target})
  # Its SIGSEGV handler may outlast a dlclose, and must not enter the dynamic linker.
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,now
                      "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public/exports.map")
  if(NOT NUMAGAUGE_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
  target_include_directories(${target} INTERFACE $<INSTALL_INTERFACE:include>)
  target_compile_features(${target} INTERFACE cxx_std_17)
  set_target_properties(${target} PROPERTIES SOVERSION 1 EXPORT_NAME ${name})
endfunction()
