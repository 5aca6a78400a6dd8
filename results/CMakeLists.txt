numagauge_folder(results STATIC UNTIMED USES base)
numagauge_embed(numagauge_results presets.inc ${PROJECT_SOURCE_DIR}/presets.toml)

file(GLOB report_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} report/*.py report/*.jinja)
foreach(file ${report_files})
  numagauge_data_file(${file} ${file})
endforeach()
