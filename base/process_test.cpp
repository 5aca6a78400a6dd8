#include "base/process.hpp"

#include <csignal>

#include "base/testing.hpp"

namespace numagauge {
namespace {

TEST(Process, TellsHowAChildEnded) {
  EXPECT_EQ(describe_status(Process({"sh", "-c", "exit 3"}, {}).wait()), "exit status 3");
  EXPECT_THAT(describe_status(Process({"sh", "-c", "kill $$"}, {}).wait()), HasSubstr("signal 15"));
  EXPECT_THAT(refusal_of<Error>([] { Process({"/no/such/program"}, {}); }),
              HasSubstr("cannot start /no/such/program: No such file"));
}

TEST(Process, EndsAChildThatStillRuns) {
  pid_t id = 0;
  {
    Process sleeper({"sleep", "1000"}, {});
    id = sleeper.id();
    EXPECT_EQ(sleeper.wait_for(0.01), std::nullopt);
  }
  EXPECT_EQ(kill(id, 0), -1);
}

}  // namespace
}  // namespace numagauge
