# Debian's toml++ is a compiled library, which saves build time. conda-forge's is headers alone.
numagauge_folder(base STATIC UNTIMED LIBRARIES tomlplusplus::tomlplusplus external::xxhash)
# glibc has iconv, but where GNU libiconv is installed, as from conda-forge, its header comes first.
find_plain_library(iconv iconv.h)
if(TARGET external::iconv)
  target_link_libraries(numagauge_base PRIVATE external::iconv)
endif()
