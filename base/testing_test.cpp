#include "base/testing.hpp"

#include "base/process.hpp"

namespace numagauge {
namespace {

// Starts this program again, to run one test that skips for the given reason.
bool passes_with_skip(const std::string& ci, const std::string& reason,
                      const std::string& filter = "SkipGuard.*") {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  Process child({"env", "CI=" + ci, "SKIP_BECAUSE=" + reason, program, "--gtest_filter=" + filter},
                {});
  return child.wait() == 0;
}

TEST(SkipGuard, FailsAnUnexpectedSkipUnderCiAndAnEmptyFilter) {
  const std::optional<std::string> reason = environment("SKIP_BECAUSE");
  if (reason) GTEST_SKIP() << *reason;
  EXPECT_FALSE(passes_with_skip("true", "needs a package"));
  EXPECT_TRUE(passes_with_skip("", "needs a package"));
  EXPECT_TRUE(passes_with_skip("true", "no corpus"));
  EXPECT_TRUE(passes_with_skip("true", "this host lacks AVX2"));
  EXPECT_FALSE(passes_with_skip("", "no corpus", "NoSuchTest"));
}

}  // namespace
}  // namespace numagauge
