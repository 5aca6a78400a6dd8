#pragma once

#include <hwy/targets.h>
#include <rapidcheck.h>

#include "base/testing.hpp"

namespace numagauge {

void on_every_instruction_set(const auto& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// A seeded property test; RC_PARAMS may ask for other seeds and more cases.
void expect_always(const auto& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", 0);
  on_every_instruction_set([&] { EXPECT_TRUE(rc::check(property)); });
}

inline std::size_t pick(std::size_t least, std::size_t most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

}  // namespace numagauge
