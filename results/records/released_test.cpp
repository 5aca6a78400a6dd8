#include "results/records/released.hpp"

#include "results/records/folder.hpp"
#include "results/testing.hpp"

namespace numagauge {
namespace {

std::string released_folder(const std::string& name) {
  return NUMAGAUGE_SOURCE_DIR "/cli/tests/released/runs/" + name;
}

TEST(Released, MainMetricsGetTheirDirectionFromEitherFile) {
  const std::map<std::string, Better> directions{{"probe", Better::lower},
                                                 {"application", Better::lower},
                                                 {"advise", Better::higher},
                                                 {"scaling", Better::higher}};
  for (const auto& [name, better] : directions) {
    const std::string folder = released_folder(name);
    for (const numagauge::Run& run : {load_run(folder), *load_journal(folder)}) {
      const BenchmarkSummary benchmark = summarise(run).benchmarks.front();
      EXPECT_EQ(benchmark.main_figure(benchmark.cases.front())->better, better) << name;
    }
  }
  EXPECT_EQ(direction_of_released("metric", "cost"), Better::lower);
  EXPECT_EQ(direction_of_released("page_node", "id"), Better::neither);
}

TEST(Released, CasesGetTheFactsThatWereKnownByName) {
  const numagauge::Run run = load_run(released_folder("application"));
  std::vector<std::string> baselines;
  std::vector<std::string> paying_off_later;
  for (const CaseInfo& info : run.benchmarks.front().cases) {
    if (info.facts.is_baseline) baselines.push_back(info.facts.pages);
    if (info.facts.pays_off_later) paying_off_later.push_back(info.facts.pages);
    EXPECT_THAT(info.facts.pages_advice, Not(IsEmpty()));
    EXPECT_TRUE(info.facts.advice_implies_schedule);
  }
  EXPECT_THAT(baselines, ElementsAre("one-bank"));
  EXPECT_THAT(paying_off_later, ElementsAre("next-touch"));

  const CaseFacts weighted =
      facts_of_released({{"pages", "interleave:0=3/2=1"}, {"schedule", "dynamic"}}, {});
  EXPECT_THAT(weighted.pages_advice, HasSubstr("\"interleave:0=3/2=1\""));
  EXPECT_THAT(weighted.schedule_advice, HasSubstr("schedule(dynamic)"));
  EXPECT_FALSE(weighted.advice_implies_schedule);
}

TEST(Released, EveryTagIsReadAndWrittenAgain) {
  const Strings tags{
      {"pages", "one-bank"}, {"schedule", "static"}, {"effort", "8"},
      {"serial_case", "a"},  {"rivals", "3"},        {"path", "HBM memory, same socket"},
      {"fits", "L2"},        {"command", "b"},       {"note", "c"},
      {"part", "d"},         {"verdict", "no"}};
  EXPECT_EQ(released_tags(facts_of_released(tags, {})), tags);
}

}  // namespace
}  // namespace numagauge
