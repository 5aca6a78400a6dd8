#include "harness/application/application.hpp"

#include <set>

#include "topology/testing.hpp"

namespace numagauge {
namespace {

// Plans an application that has one array, as a user's flags and a preset ask.
class Planned : public testing::Test {
 protected:
  // A size of 0 stands for the default.
  void plan(const Strings& flags, Bytes size = 64 * kMiB) {
    const MemoryBudget budget = budget_.value_or(MemoryBudget::of(mapping_.machine()));
    Request request(mapping_, budget, Preset::named("full"), flags);
    request.keeps_time = keeps_time_;
    request.begin_benchmark("toy", {});
    plan_ = {};
    plan_.info.name = "toy";
    ApplicationPlanner planner(request, plan_, WorkKind::known);
    size_ = size == 0 ? planner.default_size() : size;
    planner.add(Sweep(), size == 0, [&](const Point& /*point*/, const Seating& seats) {
      seats_ = seats;
      return Workload{.data = {Partition::even(size_ / kUnit, seats), {{"array", kUnit, true}}},
                      .least_grain = least_grain_,
                      .prepare_seconds = 7};
    });
  }

  static constexpr Bytes kUnit = 4 * kKiB;
  Mapping mapping_ = on_synthetic("16-srp");
  std::optional<MemoryBudget> budget_;
  bool keeps_time_ = false;
  std::size_t least_grain_ = 1;

  Plan plan_;
  Bytes size_ = 0;
  Seating seats_;
};

TEST_F(Planned, EveryRegisteredPlacementIsARival) {
  plan({});
  ASSERT_EQ(plan_.cases.size(), Placement::names().size());
  double prepare_seconds = 0;
  for (std::size_t index = 0; index < plan_.cases.size(); ++index) {
    const Case& planned = plan_.cases[index];
    EXPECT_THAT(planned.name, testing::EndsWith("placement=" + Placement::names()[index]));
    EXPECT_NE(planned.facts.pages_advice, "");
    EXPECT_NE(planned.facts.schedule_advice, "");
    prepare_seconds += planned.prepare_seconds;
  }
  EXPECT_EQ(prepare_seconds, 7) << "the rivals share one reference";
}

TEST_F(Planned, FactsComeFromTheRegistry) {
  plan({{"placement", "serial-touch,one-bank,one-bank:1,next-touch+dynamic,autonuma"}});
  const auto each = [&](const auto& fact) {
    std::vector<bool> values;
    for (const Case& planned : plan_.cases) values.push_back(fact(planned));
    return values;
  };
  const std::string serial = plan_.cases.front().name;
  EXPECT_THAT(each([](const Case& planned) { return planned.facts.is_baseline; }),
              ElementsAre(false, true, false, false, false));
  EXPECT_THAT(each([](const Case& planned) { return planned.facts.pays_off_later; }),
              ElementsAre(false, false, false, true, false));
  EXPECT_THAT(each([](const Case& planned) { return planned.facts.advice_implies_schedule; }),
              ElementsAre(true, true, true, false, true));
  EXPECT_THAT(each([](const Case& planned) { return planned.fresh_process; }),
              ElementsAre(false, false, false, false, true));
  EXPECT_THAT(each([&](const Case& planned) { return planned.facts.serial_case == serial; }),
              ElementsAre(false, true, true, true, true));
}

TEST_F(Planned, OnlyTheTopOfAScalingCurveIsJudged) {
  plan({{"placement", "first-touch"}, {"threads", "1,4,16"}});
  ASSERT_EQ(plan_.cases.size(), 3);
  EXPECT_EQ(plan_.info.sections.back().title, "scaling");
  EXPECT_FALSE(plan_.cases[1].facts.judged);
  EXPECT_TRUE(plan_.cases[2].facts.judged);
  EXPECT_EQ(plan_.cases[2].ratios.size(), 2);
}

TEST_F(Planned, AGivenSizeThatDoesNotFitIsRefusedAndADefaultShrinks) {
  budget_ = {{{0, 100 * kMiB}, {1, kGiB}, {2, kGiB}, {3, kGiB}}, 3 * kGiB};
  EXPECT_THAT(refusal_of([&] { plan({{"placement", "one-bank"}}, 200 * kMiB); }),
              HasSubstr("toy does not fit under one-bank: it needs 200 MiB, but node 0 has"));
  plan({{"placement", "one-bank"}}, 0);
  EXPECT_LE(size_, 80 * kMiB);
  EXPECT_EQ(plan_.cases.front().skip, "");
  EXPECT_THAT(plan_.info.notes, ElementsAre(HasSubstr("the default size shrank")));
}

TEST_F(Planned, AStealingScheduleWarnsWhereItemsAreTooFew) {
  const auto cannot_steal = [&](std::size_t items_per_thread, const std::string& flag,
                                const std::string& value) {
    least_grain_ = 64 * kMiB / kUnit / 16 / items_per_thread;
    plan({{"placement", "clustered,clustered-stealing,clustered+flat-stealing"}, {flag, value}});
    std::vector<bool> warned;
    for (const Case& planned : plan_.cases)
      warned.push_back(planned.warnings.contains(Warning::cannot_steal));
    return warned;
  };
  EXPECT_THAT(cannot_steal(1, "threads", "16"), ElementsAre(false, true, true));
  EXPECT_THAT(cannot_steal(4, "threads", "16"), ElementsAre(false, true, false));
  EXPECT_THAT(cannot_steal(4, "protected-length", "0"), ElementsAre(false, false, false));
  EXPECT_THAT(cannot_steal(16, "threads", "16"), ElementsAre(false, false, false));
}

TEST_F(Planned, KeepingTimeOnALargeMachineLosesNoSocket) {
  keeps_time_ = true;
  for (const auto& [shape, sockets, part] :
       {std::tuple("pack:2 l3:16(size=96MB) [numa(memory=64GB)] core:2 pu:1", 2,
                   "16 of 32 clusters"),
        {"pack:4 l3:4(size=512MB) [numa(memory=64GB)] core:2 pu:1", 4, "4 of 16 clusters"},
        {"pack:8 l3:1(size=320MB) [numa(memory=64GB)] core:2 pu:1", 8, ""}}) {
    SCOPED_TRACE(shape);
    mapping_ = on_synthetic("auto", shape);
    plan({}, 0);
    std::set<int> used;
    for (const Seat& seat : seats_) used.insert(mapping_.machine().cpu(seat.cpu).package);
    EXPECT_EQ(used.size(), sockets);
    EXPECT_EQ(plan_.cases.front().facts.part_of_machine, part);
    EXPECT_GE(size_, 4 * mapping_.machine().cache_reach(cpus_of(seats_)));
  }
}

}  // namespace
}  // namespace numagauge
