// A wrong output must make a case invalid. These tests plan and run the real cases, and damage
// their memory from outside: a page policy that exists only here learns where the arrays are, and a
// meter, which the harness calls on either side of the timed passes, changes one bit.
#include <algorithm>

#include "apps/dataflow/pipeline.hpp"
#include "apps/srg/block_state.hpp"
#include "harness/run/repetition.hpp"
#include "harness/run/trial.hpp"
#include "placement/pages/page_policy.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

std::vector<std::span<std::byte>> exposed_arrays;

PagePolicy expose_arrays(const Mapping& /*mapping*/, const BankShares& /*named*/) {
  const auto expose = [](const MovableArray& array) {
    exposed_arrays.push_back(array.bytes);
    return nullptr;
  };
  return {.mover = PageMover{.release = expose}};
}

PolicyEntry exposing_policy() { return {.name = "exposed", .effort = 99, .place = expose_arrays}; }
NUMAGAUGE_REGISTER(exposing_policy);

struct Damage {
  std::string application;
  Strings flags;
  std::size_t array = 0;
  Bytes offset = 0;
  // The histogram's counts lie in no array, so they are made wrong through its input.
  bool before_passes = false;
  std::string reason;
};

class BitFlipper : public Meter {
 public:
  explicit BitFlipper(const Damage& damage) : damage_(damage) {}

  void start() override {
    if (damage_.before_passes) flip();
  }
  std::vector<Measure> stop(const std::vector<int>& /*cpus*/, double /*passes*/) override {
    if (!damage_.before_passes) flip();
    return {};
  }

 private:
  void flip() const { exposed_arrays.at(damage_.array)[damage_.offset] ^= std::byte{1}; }

  const Damage& damage_;
};

Repetition run_once(const Plan& plan, const Case& planned, Meter* meter) {
  exposed_arrays.clear();
  FixtureCache fixtures;
  return run_repetition({plan, planned, /*round=*/0, /*seed=*/1, meter}, fixtures);
}

Bytes first_region_byte() {
  const srg::BlockShape shape(32, srg::Criterion::range, 1);
  std::vector<std::byte> unit(srg::BlockState::bytes(shape));
  return srg::BlockState(unit.data(), shape).region() - unit.data();
}

const std::vector<Damage> kDamages{
    {"blur", {{"size", "100x40"}}, 1, 3 * 100 + 7, false, "row 3 of the output differs"},
    {"epfilter", {{"size", "100x40"}}, 1, 5 * 200, false, "row 5 of the output differs"},
    {"raytrace", {{"size", "40x40"}}, 0, 0, false, "row 0 of the output differs"},
    {"stencil", {{"size", "8x8x8"}}, 1, 2 * 512 + 80, false, "row 2 of the output differs"},
    // The bit is one of a double's exponent.
    {"fft", {{"size", "256"}}, 1, 3 * 16 + 7, false, "point 3 differs"},
    {"histogram", {{"size", "100x40"}}, 0, 50, true, "the histogram differs"},
    {"srg",
     {{"input", "C"}, {"size", "20x20x20"}},
     1,
     first_region_byte(),
     false,
     "voxel 0,0,0 differs"}};

class WrongOutputs : public testing::TestWithParam<std::size_t> {};

TEST_P(WrongOutputs, MakeTheCaseInvalid) {
  const Damage& damage = kDamages[GetParam()];
  const Mapping mapping = on_host("auto");
  Strings flags = damage.flags;
  flags.insert({{"placement", "exposed"}, {"threads", "1"}});
  const std::vector<Plan> plans = plan_run(
      {damage.application}, mapping, MemoryBudget::of(mapping.machine()), Preset::usual(), flags);
  const Plan& plan = plans.at(0);
  const Case& planned = plan.cases.at(0);
  if (!planned.skip.empty()) GTEST_SKIP() << planned.skip;

  const Repetition intact = run_once(plan, planned, nullptr);
  EXPECT_EQ(intact.status, Status::ok) << intact.reason;
  BitFlipper flipper(damage);
  const Repetition damaged = run_once(plan, planned, &flipper);
  EXPECT_EQ(damaged.status, Status::invalid);
  EXPECT_THAT(damaged.reason, HasSubstr(damage.reason));
}

INSTANTIATE_TEST_SUITE_P(Applications, WrongOutputs,
                         testing::Range<std::size_t>(0, kDamages.size()),
                         [](const auto& test) { return kDamages[test.param].application; });

// Dataflow has no arrays and takes no placement. A block that changes after its reference has been
// computed comes out wrong.
TEST(WrongDataflowOutput, MakesTheCaseInvalid) {
  const Mapping mapping = on_host("auto");
  dataflow::Stream stream{.blocks = 3};
  stream.prepare();
  Plan plan;
  Case planned;
  planned.run = [&](Trial& trial) {
    Team team(mapping, mapping.seat(dataflow::kActors), Runtime::pthreads);
    dataflow::run_pipeline(trial, team, stream, {.words = 100}, ChannelMode::inline_copy);
  };
  const Repetition intact = run_once(plan, planned, nullptr);
  EXPECT_EQ(intact.status, Status::ok) << intact.reason;

  // The first coefficient is eight times the mean, so every sample of the block rises by two.
  stream.input[2][0] += 16;
  const Repetition damaged = run_once(plan, planned, nullptr);
  EXPECT_EQ(damaged.status, Status::invalid);
  EXPECT_THAT(damaged.reason, HasSubstr("sample 128 differs"));
}

TEST(WrongOutputTests, CoverEveryApplication) {
  std::vector<std::string> tested{"dataflow"};
  for (const Damage& damage : kDamages) tested.push_back(damage.application);
  std::vector<std::string> registered;
  for (const Benchmark& benchmark : benchmarks()) registered.push_back(benchmark.name);
  EXPECT_THAT(tested, testing::UnorderedElementsAreArray(registered));
}

}  // namespace
}  // namespace numagauge
