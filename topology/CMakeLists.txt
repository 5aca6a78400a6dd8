add_library(numagauge_early_mask OBJECT early_mask.cpp)
target_link_libraries(numagauge_early_mask PRIVATE numagauge_options)

numagauge_folder(topology STATIC UNTIMED EXCLUDE early_mask USES base LIBRARIES external::hwloc external::numa)

file(GLOB layouts CONFIGURE_DEPENDS layouts/*.toml)
numagauge_embed(numagauge_topology layout_files.inc ${layouts})
