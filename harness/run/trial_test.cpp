#include "harness/run/trial.hpp"

#include <thread>

#include "harness/run/lost_time.hpp"
#include "harness/run/other_work.hpp"
#include "topology/affinity.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

class LifeCycle : public testing::Test {
 protected:
  Mapping mapping_ = on_host("auto");
  FixtureCache fixtures_;
  Trial trial_{"test", 1, mapping_, fixtures_};
  Seating core_ = mapping_.seat(1);
  BufferSpec spec_{on_node(mapping_.node_of_bank(0)), kMiB};
};

TEST_F(LifeCycle, RunsTheStepsInOrderOnThePinnedThread) {
  std::vector<std::string> steps;
  const auto step = [&](const std::string& name) {
    return [&, name](Team& /*team*/) {
      EXPECT_THAT(thread_cpus(), ElementsAre(core_.front().cpu));
      steps.push_back(name);
    };
  };
  trial_.allocate(spec_);
  trial_.measure(
      {.threads = core_, .warm_up = step("warm"), .body = step("body"), .verify = step("verify")});
  EXPECT_THAT(steps, ElementsAre("warm", "body", "verify"));
  ASSERT_EQ(trial_.metrics().size(), 2);
  EXPECT_EQ(trial_.metrics().front().name, metric::kPageNode.name);
  EXPECT_EQ(trial_.metrics().front().value, mapping_.node_of_bank(0));
}

TEST_F(LifeCycle, PagesThatAreNotWhereTheyBelongMakeTheCaseInvalid) {
  ProbeBuffer& buffer = trial_.allocate(spec_);
  const auto misplace = [&](Team& /*team*/) {
    buffer.expect_on(on_node(mapping_.node_of_bank(0) + 1));
  };
  EXPECT_THAT(refusal_of<Invalid>([&] { trial_.measure({.threads = core_, .body = misplace}); }),
              HasSubstr("not on its bank"));
}

TEST_F(LifeCycle, AThreadOnAnotherCpuMakesTheCaseInvalid) {
  if (mapping_.layout().cores() < 2) GTEST_SKIP() << "this host has one core";
  const auto stray = [&](Team& /*team*/) { bind_thread({mapping_.seat(2).back().cpu}); };
  EXPECT_THAT(refusal_of<Invalid>([&] { trial_.measure({.threads = core_, .body = stray}); }),
              HasSubstr("was pinned to"));
}

TEST_F(LifeCycle, ARivalOnTheSameCpuIsADisturbance) {
  const auto compete = [](Team& /*team*/) {
    // A new thread inherits the CPU of the one that starts it.
    const std::jthread rival([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
    const Stopwatch watch;
    while (watch.seconds() < 0.05) {
    }
  };
  trial_.measure({.threads = core_, .body = compete});
  EXPECT_TRUE(trial_.warnings().contains(Warning::disturbed));
}

TEST(LostTime, IsTheMissingCpuTimeOfAThreadThatNeverSlept) {
  EXPECT_DOUBLE_EQ(lost_seconds({}, {.wall_seconds = 1, .cpu_seconds = 0.75}), 0.25);
}

TEST(LostTime, LeavesOutSleepAndWakingUp) {
  const ThreadTimes slept{
      .wall_seconds = 1, .cpu_seconds = 0.1, .queued_seconds = 0.05, .sleeps = 1000};
  EXPECT_LE(lost_seconds({}, slept), 0);
  const ThreadTimes queued{
      .wall_seconds = 1, .cpu_seconds = 0.1, .queued_seconds = 0.5, .sleeps = 1000};
  EXPECT_NEAR(lost_seconds({}, queued), 0.4, 1e-9);
}

TEST(OtherWork, IsTheBusyTimeThatIsNeitherOursNorAHypervisors) {
  // In one second, four CPUs were busy for 2.5, idle for 1 and stolen for 0.5.
  MachineTimes after = MachineTimes::parse(
      "cpu  200 0 40 90 10 5 5 50 0 0\ncpu0 1\ncpu1 1\ncpu2 1\ncpu7 1\nintr 5\n");
  after.wall = 1;
  after.own = 1;
  EXPECT_NEAR(foreign_cpus({}, after), 1.5, 1e-9);
}

TEST(OtherWork, DoesNotShowWhereTheKernelCountsNothing) {
  MachineTimes after = MachineTimes::parse("cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0\ncpu1 0\n");
  after.wall = 1;
  EXPECT_EQ(foreign_cpus({}, after), 0);
}

}  // namespace
}  // namespace numagauge
