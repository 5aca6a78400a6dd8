numagauge_folder(base STATIC)
target_include_directories(numagauge_base SYSTEM PRIVATE ${tomlplusplus_INCLUDE_DIR})
