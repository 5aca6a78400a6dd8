numagauge_folder(placement STATIC EXCLUDE "^(public|pages/policies|work/schedules)/" USES topology
                 LIBRARIES external::numa OpenMP::OpenMP_CXX)

# Nothing refers to a policy's or a schedule's file, so the linker would leave it in an archive.
# Their objects go straight into every program and shared library that uses this folder.
file(GLOB registered CONFIGURE_DEPENDS pages/policies/*.cpp work/schedules/*.cpp)
add_library(placement_registered OBJECT ${registered})
target_link_libraries(placement_registered PRIVATE numagauge_options numagauge_topology)
target_link_libraries(numagauge_placement INTERFACE $<TARGET_OBJECTS:placement_registered>)
add_dependencies(numagauge_placement placement_registered)

# The installed library, numagauge::placement. It exports only what its one header declares.
add_library(numagauge-placement SHARED public/placer.cpp)
target_link_libraries(numagauge-placement PRIVATE numagauge_placement OpenMP::OpenMP_CXX)
target_link_options(numagauge-placement PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/public/exports.map")
target_include_directories(numagauge-placement INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(numagauge-placement INTERFACE cxx_std_17)
set_target_properties(numagauge-placement PROPERTIES SOVERSION 1 EXPORT_NAME placement)
