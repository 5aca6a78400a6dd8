#include <hwy/targets.h>

#include "microbench/support/traffic.hpp"
#include "topology/testing.hpp"

namespace numagauge::microbench {
namespace {

constexpr std::array kEveryOperation{Operation::read,  Operation::write, Operation::copy,
                                     Operation::triad, Operation::add,   Operation::add_three};

// Runs the kernel on the middle of its arrays, and sees that it does exactly that much.
void expect_exact_stream(Operation operation, Stores stores, bool scattered) {
  constexpr Bytes kLength = 7 * kStreamGrain;
  const Buffer buffer(12 * kLength, PageKind::base);
  microbench::Run run{.bytes = kLength, .origin = 5 * kStreamGrain};
  for (std::size_t array = 0; array < arrays_of(operation); ++array) {
    run.arrays[array] = buffer.data() + (3 * array + 1) * kLength;
    fill_stream(operation, {run.arrays[array], kLength}, run.origin);
  }
  spoil_output(operation, run);
  if (operation != Operation::read) {
    EXPECT_THROW(check_output(operation, run, 42), Invalid);
  }
  const Scatter scatter(kLength);
  const ScatteredLines lines = scatter.pass(0);
  const std::uint64_t sum = scattered ? run_scattered(operation, run, lines, stores, 42)
                                      : run_stream(operation, run, stores, 42);
  const std::uint64_t read_sum = scattered ? expected_sum(run, lines) : expected_sum(run);
  EXPECT_EQ(sum, operation == Operation::read ? read_sum : 0);
  check_output(operation, run, 42);
  EXPECT_EQ(run.arrays[0][-1] | run.arrays[0][kLength], std::byte{});
}

TEST(Streams, MoveExactlyTheirBytesOnEveryInstructionSet) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (const Operation operation : kEveryOperation) {
      for (const Stores stores : {Stores::in_cache, Stores::ordinary, Stores::non_temporal}) {
        for (const bool scattered : {false, true})
          expect_exact_stream(operation, stores, scattered);
      }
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

TEST(Traffic, AScatteredReadNoticesOneWrongByte) {
  const Mapping mapping = on_host("auto");
  FixtureCache fixtures;
  Trial trial("test", 1, mapping, fixtures);
  Traffic traffic(
      trial, {.nodes = {on_node(mapping.node_of_bank(0))}, .size = 256 * kKiB, .scattered = true});
  const std::vector<Load> loads = traffic.streams();
  const auto read_all = [&] {
    Bytes moved = 0;
    while (moved < 256 * kKiB) moved += loads[0].step();
  };
  read_all();
  traffic.own_slice(0).whole().arrays[0][200 * kKiB + 61] ^= std::byte{1};
  EXPECT_THROW(read_all(), Invalid);
}

TEST(Traffic, ALargeSetIsWrittenWholeByManyThreads) {
  const Mapping mapping = on_host("auto");
  FixtureCache fixtures;
  Trial trial("test", 1, mapping, fixtures);
  Traffic traffic(trial, {Operation::read, {{{mapping.node_of_bank(0), 1}}}, 101 * kMiB});
  const microbench::Run all = traffic.own_slice(0).whole();
  EXPECT_EQ(all.bytes, 101 * kMiB);
  EXPECT_EQ(run_stream(Operation::read, all, Stores::non_temporal, 0), expected_sum(all));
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
