// What the applications' unit tests share.
#pragma once

#include <hwy/targets.h>
#include <rapidcheck.h>

#include <cstdlib>
#include <vector>

#include "base/testing.hpp"

namespace numagauge {

// Runs the check once for each instruction set that both the build and this processor have.
void on_every_instruction_set(const auto& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

// A seeded property test. RC_PARAMS may ask for other seeds and more cases.
void expect_always(const auto& property) {
  setenv("RC_PARAMS", "seed=1 max_success=200", /*replace=*/0);
  on_every_instruction_set([&] { EXPECT_TRUE(rc::check(property)); });
}

// Inside a property: any number from `least` to `most`, from the first case on.
inline std::size_t pick(std::size_t least, std::size_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

template <typename T>
T pick_from(const std::vector<T>& choices) {
  return choices[pick(0, choices.size() - 1)];
}

inline bool pick_either() { return pick(0, 1) == 1; }

}  // namespace numagauge
