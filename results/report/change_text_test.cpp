#include "results/report/change_text.hpp"

#include "results/testing.hpp"

namespace numagauge {
namespace {

TEST(Changes, ShowOnlyWhatReallyChanged) {
  Random random(1);
  const Summary before = summarise(host_run("before", {}, random));
  const Summary again = summarise(host_run("again", {}, random));
  EXPECT_THAT(regressions(compare({before}, {again}), 0), IsEmpty());
  numagauge::Run run = host_run("after", {.slow_bank = 3}, random);
  run.context.settings["thp"] = "never";
  const Changes changes = compare({before}, {summarise(run)});
  EXPECT_THAT(regressions(changes, 30),
              AllOf(testing::SizeIs(4), testing::Each(HasSubstr("bank=3"))));
  EXPECT_THAT(regressions(changes, 45), IsEmpty());
  EXPECT_THAT(settings_table(changes).rows, testing::Contains(ElementsAre("thp", "-", "never")));
}

TEST(Changes, NeverPairIdsAcrossTopologies) {
  Random random(1);
  const Summary two_nodes = summarise(host_run("nps1", {.nodes = 2}, random));
  const Summary four_nodes = summarise(host_run("nps4", {.speed = 1.25}, random));
  const Changes changes = compare({two_nodes}, {four_nodes});
  ASSERT_EQ(changes.figures.size(), 2);
  EXPECT_EQ(changes.figures[0].figure.label, "latency, local");
  EXPECT_NEAR(changes.figures[1].loss(), -20, 1.5);
  EXPECT_THAT(refusal_of([&] { compare({two_nodes, four_nodes}, {four_nodes}); }),
              HasSubstr("no repeats of one run"));
}

TEST(Changes, ASettingThatDiffersWithinASideIsShown) {
  Random random(1);
  std::vector<Summary> runs;
  for (const char* governor : {"performance", "powersave", "performance"}) {
    runs.push_back(summarise(host_run("host", {.nodes = 1}, random)));
    runs.back().context.settings["governor"] = governor;
  }
  EXPECT_THAT(settings_table(compare({runs[0], runs[1]}, {runs[2]})).rows,
              ElementsAre(ElementsAre("governor", "performance or powersave", "performance")));
}

}  // namespace
}  // namespace numagauge
