#include <hwy/targets.h>

#include "microbench/support/traffic.hpp"
#include "topology/testing.hpp"

namespace numagauge::microbench {
namespace {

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
    for (const std::string& name : kOperationNames.names) {
      for (const bool bypass : {false, true})
        expect_exact_stream(kOperationNames.parse(name), bypass);
    }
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
    FixtureCache fixtures;
    Trial trial("test", 1, mapping, fixtures);
    Traffic traffic(trial, {operation, {node, {}, node}, 96 * kKiB});
    const std::vector<Load> loads = traffic.streams({.duty = 0.5});
    EXPECT_FALSE(loads[1].step);
    EXPECT_EQ(loads[0].step() + loads[2].step(), 2 * 16 * kKiB * arrays);
    EXPECT_EQ((traffic.own_slice(0).whole().bytes + traffic.own_slice(2).whole().bytes) * arrays,
              96 * kKiB);
    EXPECT_EQ(traffic.own_slice(0).whole().bytes, traffic.own_slice(2).whole().origin);
    Team team(mapping, mapping.seat(1), Runtime::pthreads);
    traffic.finish(team);
  }
}

TEST(Traffic, ALargeSetIsWrittenWholeByManyThreads) {
  const Mapping mapping = on_host("auto");
  FixtureCache fixtures;
  Trial trial("test", 1, mapping, fixtures);
  Traffic traffic(trial, {Operation::read, {{{mapping.node_of_bank(0), 1}}}, 101 * kMiB});
  const microbench::Run all = traffic.own_slice(0).whole();
  EXPECT_EQ(all.bytes, 101 * kMiB);
  EXPECT_EQ(run_stream(Operation::read, all, true, 0), expected_sum(all));
}

TEST(Traffic, ALaterPhaseStartsBeyondWhatAnEarlierOneRead) {
  const Mapping mapping = on_host("auto");
  FixtureCache fixtures;
  Trial trial("test", 1, mapping, fixtures);
  Team team(mapping, mapping.seat(1), Runtime::pthreads);
  Traffic traffic(trial, {Operation::read, {on_node(mapping.node_of_bank(0))}, kMiB});
  std::vector<Slice> alone{traffic.share_of_buffer(0, 0, 1)};
  alone.front().next(300 * kKiB);
  traffic.leave_behind(team, alone);
  EXPECT_EQ(traffic.own_slice(0).peek(64).origin, 300 * kKiB);
}

}  // namespace
}  // namespace numagauge::microbench
