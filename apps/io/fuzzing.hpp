// What the libFuzzer targets for our own readers share.
#pragma once

#include <sys/mman.h>

#include <cstdint>

#include "base/error.hpp"
#include "base/files.hpp"

namespace numagauge {

// Hands the fuzzer's bytes to a reader as a file. The only way in which it may fail is InputError.
template <typename Read>
int fuzz_reader(const std::uint8_t* data, std::size_t size, const Read& read) {
  const Descriptor file(memfd_create("input", 0));
  file.write_all({reinterpret_cast<const char*>(data), size});
  try {
    read(fmt::format("/proc/self/fd/{}", file.get()));
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}

}  // namespace numagauge
