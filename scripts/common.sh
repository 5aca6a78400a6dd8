# shellcheck shell=bash
# What the scripts share. Their own messages go to standard error, which leaves standard output to
# the tables.
root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
# Where scripts/setup puts conda-forge's packages for a user without root.
conda_prefix=${NUMAGAUGE_CONDA_PREFIX:-$root/build-env}

# Debian's names for the libraries that every build needs.
# shellcheck disable=SC2034 # the scripts use it
libraries=(
  libhwloc-dev libnuma-dev libbenchmark-dev libhwy-dev libcli11-dev libfmt-dev libtomlplusplus-dev
  nlohmann-json3-dev libpng-dev libtiff-dev libjpeg-dev zlib1g-dev libxxhash-dev libpcre2-dev
)

say() { echo "${0##*/}: $*" >&2; }
die() { say "$@"; exit 2; }

# Sets `python`, and points the build at conda-forge's packages if there are any.
choose_tools() {
  python=/usr/bin/python3
  [[ -d $conda_prefix/conda-meta ]] || return 0
  python=$conda_prefix/bin/python3
  export PATH=$conda_prefix/bin:$PATH CMAKE_PREFIX_PATH=$conda_prefix
  CXX=$conda_prefix/bin/$(uname -m)-conda-linux-gnu-g++
  export CXX
}

# A compiler needs up to a gigabyte, so a small machine runs out of memory before cores.
build_jobs() {
  local cpus gigabytes
  cpus=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
  gigabytes=$(awk '/^MemAvailable/ { print int($2 / 1048576) }' /proc/meminfo)
  if ((gigabytes < 1)); then
    echo 1
  elif ((gigabytes < cpus)); then
    echo "$gigabytes"
  else
    echo "$cpus"
  fi
}

# build PRESET TARGET [CMAKE OPTION...]
build() {
  local preset=$1 target=$2 folder=$root/build
  shift 2
  [[ $preset == release ]] || folder=$root/build-$preset
  # A cache from the other source of libraries would mix the two.
  if ! grep -qsxF "NUMAGAUGE_PYTHON:STRING=$python" "$folder/CMakeCache.txt"; then
    rm -f "$folder"/{CMakeCache.txt,build.ninja}
  fi
  if (($# > 0)) || [[ ! -e $folder/build.ninja ]]; then
    cmake -S "$root" --preset "$preset" --log-level=NOTICE -DNUMAGAUGE_PYTHON="$python" "$@" >&2
  fi
  # shellcheck disable=SC2086 # several targets may be named
  cmake --build "$folder" --parallel "$(build_jobs)" --target $target |
    { grep --line-buffered -v '^ninja: no work to do\|Re-checking globbed' || :; } >&2
}
