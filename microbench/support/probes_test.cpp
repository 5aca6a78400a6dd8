#include <hwy/targets.h>

#include <set>

#include "microbench/support/chain.hpp"
#include "microbench/support/traffic.hpp"
#include "topology/testing.hpp"

namespace numagauge::microbench {
namespace {

std::vector<std::uint64_t> cycle_of(const Chain& chain) {
  chain.link(7);
  std::vector<std::uint64_t> offsets{0};
  while (offsets.size() < chain.links()) offsets.push_back(chain.walk(offsets.back(), 1));
  EXPECT_EQ(chain.walk(offsets.back(), 1), 0);
  EXPECT_EQ(std::set(offsets.begin(), offsets.end()).size(), chain.links());
  // A loop that was optimised away, or is off by one, would end elsewhere.
  EXPECT_EQ(chain.walk(0, 3 * chain.links() + 1), offsets.at(1));
  return offsets;
}

TEST(Chain, IsOneCycleOverAllLines) {
  const Buffer buffer(2 * kMiB, PageKind::base);
  for (const Bytes line : {64, 256}) {
    for (const Bytes size : {kKiB, 1500 * kKiB + 3 * line, 2 * kMiB})
      EXPECT_EQ(cycle_of({buffer.bytes().first(size), line}).size(), size / line);
  }
}

TEST(Chain, GivesPrefetchersNothingAndTheTlbLittle) {
  const Bytes window = 64 * base_page_size();
  const Buffer buffer(8 * window, PageKind::base);
  const std::vector<std::uint64_t> offsets = cycle_of({buffer.bytes()});
  std::size_t window_changes = 0;
  std::size_t next_group = 0;
  for (std::size_t step = 1; step < offsets.size(); ++step) {
    window_changes += offsets[step] / window != offsets[step - 1] / window ? 1 : 0;
    next_group += offsets[step] / 256 == offsets[step - 1] / 256 + 1 ? 1 : 0;
    EXPECT_EQ(offsets[step] / 256, offsets[(step + offsets.size() / 4) % offsets.size()] / 256);
  }
  EXPECT_LE(window_changes, 4 * 8);
  EXPECT_LT(next_group, offsets.size() / 100);
}

TEST(Chain, AscendsByItsStrideAndStillVisitsEveryLine) {
  const Buffer buffer(64 * kKiB, PageKind::base);
  for (const Bytes stride : {4, 12, 64, 100, 4096})
    EXPECT_EQ(cycle_of({buffer.bytes(), 64, stride}).at(5), 5 * stride);
  EXPECT_EQ((Chain{buffer.bytes(), 64, 4096}.links()), 1024);
}

// Runs the kernel on the middle of its arrays, and sees that it does exactly that much.
void expect_exact_stream(Operation operation, bool bypass) {
  constexpr Bytes kLength = 7 * kStreamGrain;
  const Buffer buffer(9 * kLength, PageKind::base);
  microbench::Run run{.bytes = kLength, .origin = 5 * kStreamGrain};
  for (std::size_t array = 0; array < arrays_of(operation); ++array) {
    run.arrays[array] = buffer.data() + (3 * array + 1) * kLength;
    fill_stream(operation, {run.arrays[array], kLength}, run.origin);
  }
  spoil_output(operation, run);
  if (operation != Operation::read) {
    EXPECT_THROW(check_output(operation, run, 42), Invalid);
  }
  EXPECT_EQ(run_stream(operation, run, bypass, 42),
            operation == Operation::read ? expected_sum(run) : 0);
  check_output(operation, run, 42);
  EXPECT_EQ(run.arrays[0][-1] | run.arrays[0][kLength], std::byte{});
}

TEST(Streams, MoveExactlyTheirBytesOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int kind = 0; kind < 8; ++kind)
      expect_exact_stream(static_cast<Operation>(kind / 2), kind % 2 == 1);
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Traffic, CountsEachArrayOnceAndCoversTheWholeSet) {
  const Mapping mapping = on_host("auto");
  const NodeWeights node{{mapping.node_of_bank(0), 1}};
  for (const auto& [operation, arrays] : {std::pair(Operation::read, 1),
                                          {Operation::write, 1},
                                          {Operation::copy, 2},
                                          {Operation::triad, 3}}) {
    FixtureCache kept;
    Trial trial("test", 1, kept, nullptr);
    Traffic traffic(trial, mapping.machine(), {operation, {node, {}, node}, 96 * kKiB});
    const std::vector<Load> loads = traffic.streams(4 * kKiB);
    EXPECT_FALSE(loads[1].step);
    EXPECT_EQ(loads[0].step() + loads[2].step(), 2 * 4 * kKiB * arrays);
    EXPECT_EQ((traffic.own_slice(0).whole().bytes + traffic.own_slice(2).whole().bytes) * arrays,
              96 * kKiB);
    EXPECT_EQ(traffic.own_slice(0).whole().bytes, traffic.own_slice(2).whole().origin);
    traffic.finish();
  }
}

TEST(Traffic, ALargeSetIsWrittenWholeByManyThreads) {
  const Mapping mapping = on_host("auto");
  FixtureCache kept;
  Trial trial("test", 1, kept, nullptr);
  Traffic traffic(trial, mapping.machine(),
                  {Operation::read, {{{mapping.node_of_bank(0), 1}}}, 101 * kMiB});
  const microbench::Run all = traffic.own_slice(0).whole();
  EXPECT_EQ(all.bytes, 101 * kMiB);
  EXPECT_EQ(run_stream(Operation::read, all, true, 0), expected_sum(all));
}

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
    return static_cast<Bytes>((now - std::exchange(last, now)) * 1e9);
  };
  std::vector<double> rates;
  for (int sample = 0; sample < 5; ++sample)
    rates.push_back(stream_for(team_, {{step}, {step}}, 0.01).gigabytes_per_second());
  EXPECT_THAT(rates, testing::Contains(testing::DoubleNear(2, 0.02)));
}

TEST_F(Windows, ABudgetIsNeverExceeded) {
  const Load greedy{[] { return Bytes{1000}; }, {.budget = 1e8}};
  EXPECT_LT(stream_for(team_, {greedy, {}}, 0.05).gigabytes_per_second(), 0.105);
}

TEST_F(Windows, AggressorsStopOnAnErrorAndIdleOnesAreInvalid) {
  const auto nothing = [] {};
  EXPECT_THROW(
      stream_during(team_, {{}, {[] { return Bytes{1}; }}}, nothing, [] { throw Skipped("no"); }),
      Skipped);
  const Load asleep{[] {
    usleep(5000);
    return Bytes{1};
  }};
  EXPECT_THAT(
      refusal_of<Invalid>([&] { disturb(team_, {{}, asleep}, nothing, [] { usleep(10000); }); }),
      HasSubstr("idle"));
}

}  // namespace
}  // namespace numagauge::microbench
