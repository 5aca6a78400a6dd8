#include "results/analysis/readings.hpp"

#include "results/testing.hpp"

namespace numagauge {
namespace {

std::string read_curve(Reading reading, const std::vector<double>& values, double deviation = 0,
                       int repetitions = 9) {
  Random random(4);
  Run run = made_up_run(1);
  run.context.repetitions = repetitions;
  run.benchmarks.push_back({"probe", "", metric::kLatency, {{"size", AxisRole::scale}}, {{}}});
  for (std::size_t step = 0; step < values.size(); ++step) {
    CaseInfo& info = add_case(run, {{"size", std::to_string(1 << step)}},
                              {metric::kLatency.of(values[step])}, random, deviation);
    info.cache_resident = step < 7;
    info.facts.fits_cache = step < 3 ? "L1" : "L2";
  }
  const Summary summary = summarise(run);
  return join(
      read_chart(charts(summary.benchmarks[0], {}).at(0), reading, metric::kLatency).sentences);
}

TEST(Readings, ACurveStillRisesOnlyIfItsIntervalsLieApart) {
  EXPECT_THAT(read_curve(Reading::saturation, {10, 20, 40}, 0.1), HasSubstr("still rises"));
  EXPECT_THAT(read_curve(Reading::saturation, {10, 36, 43}, 0.2),
              AllOf(HasSubstr("intervals overlap"), Not(HasSubstr("still rises"))));
  EXPECT_THAT(read_curve(Reading::saturation, {10, 36, 40}, 0, 1),
              AllOf(HasSubstr("too few repetitions"), Not(HasSubstr("still rises"))));
}

TEST(Readings, FindWhatACurveShows) {
  EXPECT_EQ(read_curve(Reading::levels, {1, 1, 1, 2.5, 4, 4, 4, 30, 80, 90}),
            "levels found: L1 1.00 ns up to 4; L2 4.00 ns up to 64; memory 90.0 ns");
  EXPECT_EQ(read_curve(Reading::levels, {1, 1, 1, 4, 4, 7, 8, 80, 90}),
            "levels found: L1 1.00 ns up to 4; L2 4.00 ns up to 16; memory 90.0 ns");
  EXPECT_THAT(read_curve(Reading::saturation, {10, 20, 39, 40, 40}),
              HasSubstr("flattens at size=4"));
  EXPECT_THAT(read_curve(Reading::saturation, {10, 20, 40}), HasSubstr("still rises"));
  EXPECT_THAT(read_curve(Reading::within_tenth, {1, 1.05, 1.2, 1.08}), HasSubstr("under 10% is 2"));
  EXPECT_THAT(read_curve(Reading::reach, {1, 3, 20, 80, 85}), HasSubstr("reaches to size=4"));
  EXPECT_THAT(read_curve(Reading::best, {3, 2, 5}), HasSubstr("the best size is 2"));
}

}  // namespace
}  // namespace numagauge
