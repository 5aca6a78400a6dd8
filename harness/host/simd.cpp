#include "harness/host/simd.hpp"

#include <hwy/targets.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace numagauge {

std::string choose_instruction_set() {
  const std::optional<std::string> wanted = environment("NUMAGAUGE_SIMD");
  std::vector<std::string> names;
  // Highway lists the best first.
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    const std::string name = hwy::TargetName(target);
    if (!wanted || lower_case(*wanted) == lower_case(name)) {
      // Each target is one bit, and the better ones have the lower bits.
      const std::int64_t better_targets = target - 1;
      hwy::DisableTargets(better_targets);
      return hwy::TargetName(target);
    }
    names.push_back(name);
  }
  throw InputError("NUMAGAUGE_SIMD: {}",
                   unknown_name("instruction set", wanted.value_or(""), names));
}

}  // namespace numagauge
