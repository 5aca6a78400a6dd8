numagauge_folder(results STATIC UNTIMED EXCLUDE "_fuzz\\.cpp$" USES base)
numagauge_embed(numagauge_results presets.inc ${PROJECT_SOURCE_DIR}/presets.toml)

file(GLOB report_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} report/*.py report/*.jinja)
foreach(file ${report_files})
  numagauge_data_file(${file} ${file})
endforeach()

# The reader of MLC's output, for libFuzzer: cmake --preset fuzz.
add_executable(mlc_fuzz EXCLUDE_FROM_ALL import/mlc_fuzz.cpp)
target_link_libraries(mlc_fuzz PRIVATE numagauge_results)
if(NUMAGAUGE_SANITIZE MATCHES fuzzer)
  target_link_options(mlc_fuzz PRIVATE -fsanitize=fuzzer)
endif()
