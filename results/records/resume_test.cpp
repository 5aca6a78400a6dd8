#include "results/records/resume.hpp"

#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Resume, NewFactsAndWarningsAreNoDifference) {
  const BenchmarkInfo earlier{.name = "blur", .cases = {{.name = "size=1"}}};
  BenchmarkInfo now = earlier;
  now.cases[0].warnings = {Warning::partly_cached};
  now.cases[0].facts.is_baseline = true;
  EXPECT_EQ(plan_difference({earlier}, {now}), std::nullopt);
  now.cases[0].name = "size=2";
  EXPECT_EQ(plan_difference({earlier}, {now}), "blur no longer has the case size=1");
}

TEST(Resume, AnInputMayMatchByItsFormerChecksum) {
  const BenchmarkInfo earlier{.inputs = {{"a.png", "old"}}};
  BenchmarkInfo now{.inputs = {{"a.png", "new"}}, .former_inputs = {{"a.png", "old"}}};
  EXPECT_EQ(plan_difference({earlier}, {now}), std::nullopt);
  now.former_inputs["a.png"] = "edited";
  EXPECT_EQ(plan_difference({earlier}, {now}), "the checksum of a.png was old and is now new");
}

}  // namespace
}  // namespace numagauge
