#include "apps/io/codecs.hpp"
#include "apps/io/fuzzing.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace numagauge;
  return fuzz_reader(
      data, size, [](const std::string& path) { codecs::read_pnm(open_input(path).get(), kMiB); });
}
