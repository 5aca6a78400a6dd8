#include "apps/io/fuzzing.hpp"
#include "apps/io/nifti_header.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace numagauge;
  return fuzz_reader(data, size, [](const std::string& path) {
    const Volume volume = read_volume(path, kMiB);
    NiftiHeader::parse(volume.header)->for_mask();
  });
}
