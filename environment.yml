# For users without root; scripts/setup installs it into build-env/. The old sysroot makes programs
# that run on RHEL 8 and later, which scripts/package relies on.
name: numagauge
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64 13.*
  - sysroot_linux-64 2.28.*
  - cmake
  - ninja
  - patchelf
  - libhwloc
  - libnuma
  - benchmark
  - libhwy
  - cli11
  - fmt
  - tomlplusplus
  - nlohmann_json
  - libpng
  - libtiff
  - libjpeg-turbo
  - zlib
  - xxhash
  - pcre2
  - fftw
  - elfutils
  - python
  - matplotlib-base
  - jinja2
