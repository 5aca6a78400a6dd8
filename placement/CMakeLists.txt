numagauge_folder(placement STATIC EXCLUDE "^public/" USES topology LIBRARIES external::numa OpenMP::OpenMP_CXX)

# The installed library, numagauge::placement. It exports only what its one header declares.
add_library(numagauge-placement SHARED public/placer.cpp)
target_link_libraries(numagauge-placement PRIVATE numagauge_placement OpenMP::OpenMP_CXX)
target_link_options(numagauge-placement PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public/exports.map")
target_include_directories(numagauge-placement INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(numagauge-placement INTERFACE cxx_std_17)
set_target_properties(numagauge-placement PROPERTIES SOVERSION 1 EXPORT_NAME placement)
