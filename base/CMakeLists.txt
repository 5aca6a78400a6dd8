numagauge_folder(base STATIC UNTIMED)
target_include_directories(numagauge_base SYSTEM PRIVATE ${tomlplusplus_INCLUDE_DIR})
# glibc has iconv, but where GNU libiconv is installed, as from conda-forge, its header comes first.
find_plain_library(iconv iconv.h)
if(TARGET external::iconv)
  target_link_libraries(numagauge_base PRIVATE external::iconv)
endif()
