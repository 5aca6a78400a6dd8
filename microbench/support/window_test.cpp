#include "microbench/support/window.hpp"

#include "base/clock.hpp"
#include "topology/testing.hpp"

namespace numagauge::microbench {
namespace {

class Windows : public testing::Test {
 protected:
  Mapping mapping_ = on_host("auto");
  Team team_{mapping_, mapping_.seat(2), Runtime::pthreads};
};

// A step that claims a byte for each nanosecond since the last has a rate of 1 GB/s, however the
// threads are scheduled.
TEST_F(Windows, CountOnlyWhatFallsInside) {
  const Stopwatch clock;
  const auto step = [&clock, last = 0.0]() mutable {
    wait_until([&] { return clock.seconds() > last + 0.003; });
    const double now = clock.seconds();
    const double seconds = now - last;
    last = now;
    return static_cast<Bytes>(seconds * 1e9);
  };
  std::vector<double> rates;
  for (int sample = 0; sample < 5; ++sample)
    rates.push_back(stream_for(team_, {{step}, {step}}, 0.01).gigabytes_per_second());
  EXPECT_THAT(rates, testing::Contains(testing::DoubleNear(2, 0.02)));
}

// A thread whose step went on after the others had stopped would have the memory to itself. The
// slow thread's last counted step is the third that it begins, at the earliest.
TEST_F(Windows, GrowToHoldWholeStepsAndKeepEveryoneBusyUntilTheLastEnds) {
  std::atomic<int> fast_steps{0};
  int slow_steps = 0;
  int steps_left_alone = 0;
  const auto fast = [&] {
    ++fast_steps;
    return Bytes{1};
  };
  const auto slow = [&] {
    ++slow_steps;
    const int awaited = fast_steps + 1000;
    const Stopwatch watch;
    while (fast_steps < awaited && watch.seconds() < 1) sched_yield();
    if (fast_steps < awaited) ++steps_left_alone;
    return Bytes{1};
  };
  stream_for(team_, {{fast}, {slow}}, 1e-9);
  EXPECT_GE(slow_steps, 3);
  // Only a step that begins as the window ends may find the other thread gone, and is not counted.
  EXPECT_LE(steps_left_alone, 1);
}

TEST_F(Windows, ABudgetIsUsedAndNeverExceeded) {
  const Load greedy{[] { return Bytes{1000}; }, {.budget = 1e8}};
  // A thread that loses its CPU for a period loses that period's budget, so a busy host needs many
  // samples until one is well used.
  double best = 0;
  for (int sample = 0; sample < 5 || (sample < 500 && best <= 0.05); ++sample) {
    const double rate = stream_for(team_, {greedy, {}}, 0.05).gigabytes_per_second();
    EXPECT_LT(rate, 0.105);
    best = std::max(best, rate);
  }
  EXPECT_GT(best, 0.05);
}

TEST_F(Windows, AggressorsStopOnAnErrorAndIdleOnesAreInvalid) {
  const Load busy{[] { return Bytes{1}; }};
  EXPECT_THROW(stream_during(team_, {{}, busy}, {.measure = [] { throw Skipped("no"); }}), Skipped);
  const Load asleep{[] {
    usleep(5000);
    return Bytes{1};
  }};
  const Foreground victim{.measure = [] { usleep(10000); }};
  EXPECT_THAT(refusal_of<Invalid>([&] { disturb(team_, {{}, asleep}, victim); }),
              HasSubstr("idle"));
}

}  // namespace
}  // namespace numagauge::microbench
