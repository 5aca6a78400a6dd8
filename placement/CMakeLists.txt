numagauge_folder(placement STATIC USES topology LIBRARIES external::numa
                 EXCLUDE "^(existing|public|samples|pages/policies|work/schedules)/|_openmp\\.cpp|openmp_absent")

# Nothing refers to a policy's or a schedule's file, so the linker would leave it in an archive.
# Their objects go straight into every program and shared library that uses this folder.
file(GLOB registered CONFIGURE_DEPENDS pages/policies/*.cpp work/schedules/*.cpp)
add_library(placement_registered OBJECT ${registered})
target_link_libraries(placement_registered PRIVATE numagauge_options numagauge_topology)
target_link_libraries(numagauge_placement INTERFACE $<TARGET_OBJECTS:placement_registered>)

# Programs get the code that needs OpenMP, and shared libraries get its stand-in.
add_library(placement_openmp OBJECT work/team_openmp.cpp work/scheduler_openmp.cpp)
add_library(placement_no_openmp OBJECT work/openmp_absent.cpp)
target_link_libraries(placement_openmp PRIVATE numagauge_options OpenMP::OpenMP_CXX)
target_link_libraries(placement_no_openmp PRIVATE numagauge_options)
set(in_library "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,SHARED_LIBRARY>")
target_link_libraries(numagauge_placement INTERFACE
                      "$<IF:${in_library},$<TARGET_OBJECTS:placement_no_openmp>,$<TARGET_OBJECTS:placement_openmp>>"
                      "$<$<NOT:${in_library}>:$<LINK_ONLY:OpenMP::OpenMP_CXX>>")
add_dependencies(numagauge_placement placement_registered placement_openmp placement_no_openmp)

add_subdirectory(existing)

# numagauge::placement, for C, Fortran and C++.
numagauge_installed_library(placement public/placer.cpp public/c_interface.cpp)
target_link_libraries(numagauge-placement PRIVATE numagauge_existing)
