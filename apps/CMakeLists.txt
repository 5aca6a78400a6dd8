# An object library, so that the linker keeps each application's registration.
numagauge_folder(apps OBJECT EXCLUDE "_fuzz\\.cpp$" USES harness probe_support
                 LIBRARIES external::hwy PNG::PNG TIFF::TIFF JPEG::JPEG ZLIB::ZLIB)

if(TARGET external::fftw3)
  target_link_libraries(numagauge_apps PRIVATE external::fftw3)
  target_compile_definitions(numagauge_apps PRIVATE NUMAGAUGE_FFTW)
endif()

# The readers that are our own code, for libFuzzer: cmake --preset fuzz.
file(GLOB readers CONFIGURE_DEPENDS io/*.cpp)
list(FILTER readers EXCLUDE REGEX "_(test|fuzz)\\.cpp$")
foreach(format nifti pnm)
  add_executable(${format}_fuzz EXCLUDE_FROM_ALL io/${format}_fuzz.cpp)
  target_link_libraries(${format}_fuzz PRIVATE numagauge_base PNG::PNG TIFF::TIFF JPEG::JPEG ZLIB::ZLIB)
  if(NUMAGAUGE_SANITIZE MATCHES fuzzer)
    target_sources(${format}_fuzz PRIVATE ${readers})
    target_link_options(${format}_fuzz PRIVATE -fsanitize=fuzzer)
  endif()
endforeach()
