# Everything finds its neighbours relative to itself, so an installation can be moved.
include(CMakePackageConfigHelpers)

install(TARGETS numagauge RUNTIME DESTINATION bin)
install(TARGETS numagauge-placement numagauge-benchmark EXPORT numagauge LIBRARY DESTINATION lib)
install(DIRECTORY placement/public/numagauge harness/public/numagauge DESTINATION include)
install(EXPORT numagauge NAMESPACE numagauge:: FILE numagauge-targets.cmake DESTINATION lib/cmake/numagauge)
write_basic_package_version_file(numagauge-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/numagauge-config.cmake ${PROJECT_BINARY_DIR}/numagauge-config-version.cmake
        DESTINATION lib/cmake/numagauge)
foreach(package numagauge numagauge-benchmark)
  configure_file(cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION lib/pkgconfig)
endforeach()
foreach(helper numagauge-likwid numagauge-preload numagauge-profile numagauge-timer)
  if(TARGET ${helper})
    install(TARGETS ${helper} DESTINATION libexec/numagauge)
  endif()
endforeach()

install(DIRECTORY ${PROJECT_BINARY_DIR}/share/numagauge DESTINATION share)
install(DIRECTORY topology/layouts scripts/slurm DESTINATION share/numagauge USE_SOURCE_PERMISSIONS)
file(CREATE_LINK ../share/numagauge/slurm/submit ${PROJECT_BINARY_DIR}/numagauge-submit SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/numagauge-submit DESTINATION bin)
install(FILES README.md LICENSE DESTINATION share/doc/numagauge)
install(DIRECTORY docs examples DESTINATION share/doc/numagauge)
# The manual's links lead to these two.
install(FILES presets.toml DESTINATION share/doc/numagauge)
install(FILES scripts/slurm/sweep.toml DESTINATION share/doc/numagauge/scripts/slurm)

if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT numagauge.1 numagauge.bash DEPENDS numagauge
                     COMMAND numagauge manual > numagauge.1
                     COMMAND numagauge manual --bash > numagauge.bash)
  add_custom_target(manual ALL DEPENDS numagauge.1 numagauge.bash)
  install(FILES ${PROJECT_BINARY_DIR}/numagauge.1 DESTINATION share/man/man1)
  install(FILES ${PROJECT_BINARY_DIR}/numagauge.bash DESTINATION share/bash-completion/completions RENAME numagauge)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "the numagauge authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "python3-matplotlib, python3-jinja2")
include(CPack)
