numagauge_folder(harness STATIC USES placement results LIBRARIES benchmark::benchmark external::hwy)
set_source_files_properties(environment.cpp PROPERTIES COMPILE_DEFINITIONS
  "NUMAGAUGE_VERSION=\"${PROJECT_VERSION}\";NUMAGAUGE_BUILD_TYPE=\"${CMAKE_BUILD_TYPE}\";NUMAGAUGE_SANITIZE=\"${NUMAGAUGE_SANITIZE}\"")
