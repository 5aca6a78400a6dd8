#include "harness/host/simd.hpp"

#include <hwy/targets.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {

std::string choose_instruction_set() {
  const std::optional<std::string> wanted = environment("NUMAGAUGE_SIMD");
  std::vector<std::string> names;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    names.emplace_back(hwy::TargetName(target));
    if (wanted && lower_case(*wanted) != lower_case(names.back())) continue;
    // Better sets have lower bits.
    hwy::DisableTargets(target - 1);
    return names.back();
  }
  throw InputError("NUMAGAUGE_SIMD: {}",
                   unknown_name("instruction set", wanted.value_or(""), names));
}

}  // namespace numagauge
