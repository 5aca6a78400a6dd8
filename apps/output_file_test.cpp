#include "apps/output_file.hpp"

#include "base/testing.hpp"
#include "harness/run/child_process.hpp"

namespace numagauge {
namespace {

TEST(OutputFile, IsWrittenOnceAlsoByRepetitionsInProcessesOfTheirOwn) {
  const OutputFile output("out.png");
  const auto repetition = [&] {
    std::string written;
    output.write_once([&](const std::string& path) { written = path; });
    return written;
  };
  EXPECT_EQ(run_in_child_process(repetition), "out.png");
  EXPECT_EQ(run_in_child_process(repetition), "");
  EXPECT_EQ(repetition(), "");
}

}  // namespace
}  // namespace numagauge
