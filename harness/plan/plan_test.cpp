#include "harness/plan/benchmark.hpp"
#include "topology/testing.hpp"

namespace numagauge {
namespace {

const Axis<int> kSmall = integer_axis("count", "", 0, 9);
const Axis<int> kLarge = integer_axis("count", "", 0, 99);
const Axis<int> kOther = integer_axis("other", "", 0, 9);

std::vector<std::string> point_names(const Sweep& sweep) {
  std::vector<std::string> names;
  for (const Point& point : sweep) names.push_back(point.name());
  return names;
}

TEST(Point, NamesTheAxisThatItLacks) {
  const Point point = Point().with(kSmall, 3);
  EXPECT_EQ(point[kSmall], 3);
  EXPECT_THAT(refusal_of<Error>([&] { return point[kOther]; }), HasSubstr("no axis 'other'"));
}

TEST(Point, ChangesAnAxisInPlace) {
  const Point point = Point().with(kSmall, 3).with(kOther, 4).with(kSmall, 5);
  EXPECT_EQ(point.name(), "count=5/other=4");
  EXPECT_EQ(point.name_by({&kOther, &kThreads}), "other=4");
}

TEST(Sweep, ChangesItsLastAxisFastestAndLeavesOutOneWithoutValues) {
  const Sweep sweep = Sweep().over(kSmall, {1, 2}).over_each(kOther, [](const Point& point) {
    return point[kSmall] == 1 ? std::vector{7, 8} : std::vector<int>{};
  });
  EXPECT_THAT(point_names(sweep), ElementsAre("count=1/other=7", "count=1/other=8", "count=2"));
}

TEST(Sweep, RefusesMoreCasesThanAFolderHolds) {
  check_case_count(200'000);
  EXPECT_THAT(refusal_of([] { check_case_count(200'001); }), HasSubstr("shorter lists"));
}

class Requests : public testing::Test {
 protected:
  Request request(const Strings& flags) const { return {mapping_, {}, preset_, flags}; }

  Mapping mapping_ = on_synthetic("16-srp");
  Preset preset_{.name = "test",
                 .common_values = {{"count", "1"}},
                 .by_benchmark = {{"special", {.values = {{"count", "2, 3"}}}}}};
};

TEST_F(Requests, AFlagOutranksThePresetWhichOutranksTheDefault) {
  Request plain = request({});
  plain.begin_benchmark("usual", {});
  EXPECT_THAT(plain.values(kOther, {9}), ElementsAre(9));
  EXPECT_THAT(plain.values(kSmall, {9}), ElementsAre(1));
  plain.begin_benchmark("special", {});
  EXPECT_THAT(plain.values(kSmall, {9}), ElementsAre(2, 3));
  EXPECT_FALSE(plain.given(kSmall));

  Request typed = request({{"count", "5, 4,5"}});
  typed.begin_benchmark("special", {});
  EXPECT_THAT(typed.values(kSmall, {9}), ElementsAre(5, 4));
}

TEST_F(Requests, AValueNeedsOnlyOneBenchmarkThatTakesIt) {
  Request both = request({{"count", "5,50"}});
  both.begin_benchmark("first", {"count"});
  EXPECT_THAT(both.values(kSmall), ElementsAre(5));
  both.begin_benchmark("second", {});
  EXPECT_THAT(both.values(kLarge), ElementsAre(5, 50));
  both.check_all_used();
}

TEST_F(Requests, AValueThatNoneTakesIsRefusedWithEachReason) {
  Request neither = request({{"count", "500"}});
  neither.begin_benchmark("first", {"count"});
  neither.values(kSmall);
  neither.begin_benchmark("second", {});
  EXPECT_THAT(
      refusal_of([&] { neither.values(kLarge); }),
      testing::AllOf(HasSubstr("--count: "), HasSubstr("for first"), HasSubstr("for second")));
}

TEST_F(Requests, AFlagThatNobodyAskedForIsRefused) {
  EXPECT_THAT(refusal_of([&] { request({{"other", "1"}}).check_all_used(); }),
              HasSubstr("--other has no effect"));
}

// A cluster of this machine has 32 MB of cache.
TEST(PlannedWarnings, ASetBetweenTheCachesAndMemorySizedIsPartlyCached) {
  const Mapping mapping = on_synthetic("auto");
  const auto warnings_at = [&](Bytes size, const Section& section) {
    Plan plan;
    plan.section(section);
    plan.add(Point(), mapping, mapping.seat_cluster(0), size);
    plan.settle_warnings();
    return plan.cases.front().warnings;
  };
  EXPECT_EQ(warnings_at(16 * kMiB, {}), Warnings{});
  EXPECT_EQ(warnings_at(40 * kMiB, {}), Warnings{Warning::partly_cached});
  EXPECT_EQ(warnings_at(100 * kMiB, {}), Warnings{Warning::partly_cached});
  EXPECT_EQ(warnings_at(128 * kMiB, {}), Warnings{});
  EXPECT_EQ(warnings_at(40 * kMiB, {.x = axis_name::kSize}), Warnings{});
}

TEST(PlannedWarnings, OnlyACaseOnTheNodeBehindASideCacheWarnsOfIt) {
  Machine machine = on_synthetic("auto").machine();
  machine.nodes[1].side_cache = 16 * kGiB;
  const Mapping mapping = mapped("auto", machine);
  Plan plan;
  for (const int node : {0, 1})
    plan.add(Point(), mapping, mapping.seat(1), kGiB).demand[node] = kGiB;
  plan.settle_warnings();
  EXPECT_EQ(plan.cases[0].warnings, Warnings{});
  EXPECT_EQ(plan.cases[1].warnings, Warnings{Warning::memory_side_cache});
}

}  // namespace
}  // namespace numagauge
