#include "results/analysis/statistics.hpp"

#include "base/testing.hpp"
#include "results/analysis/student.hpp"

namespace numagauge {
namespace {

TEST(Statistics, AnIntervalNeedsSixSamplesAndCoversTheMedian) {
  EXPECT_FALSE(estimate({1, 2, 3, 4, 5}).interval);
  const Estimate nine = estimate({9, 8, 7, 6, 5, 4, 3, 2, 1});
  EXPECT_EQ(std::tuple(nine.interval->low, nine.median, nine.interval->high), std::tuple(2, 5, 8));
}

// The expected values are SciPy's, from mannwhitneyu(method="exact").
TEST(Statistics, PValuesAreExact) {
  using Samples = std::vector<double>;
  EXPECT_NEAR(differ(Samples{1, 2, 3, 4}, Samples{5, 6, 7, 8}, 1).p, 2.0 / 70, 1e-12);
  EXPECT_NEAR(differ(Samples{19, 22, 16, 29, 24}, Samples{20, 11, 17, 12}, 1).p, 1.0 / 9, 1e-12);
  EXPECT_EQ(differ(Samples{1, 2, 3}, Samples{50, 60, 70}, 1).evidence, Evidence::too_few);
  EXPECT_EQ(differ(Samples(9, 100), Samples(9, 102), 1).evidence, Evidence::none);
  EXPECT_EQ(differ(Samples(40, 100), Samples(40, 104), 1).evidence, Evidence::real);
}

// The expected values are SciPy's, from stats.t.
TEST(Statistics, StudentsDistributionIsExact) {
  EXPECT_NEAR(student_p(2, 1), 0.2951672353008664, 1e-9);
  EXPECT_NEAR(student_p(2, 2), 0.1835034190722739, 1e-9);
  EXPECT_NEAR(student_p(-3, 4), 0.03994196807171883, 1e-9);
  EXPECT_NEAR(student_p(2.5, 7), 0.040992218585752874, 1e-9);
  EXPECT_NEAR(student_p(2, 40), 0.052322343215049236, 1e-9);
  EXPECT_NEAR(student_t(0.05, 1), 12.706204736432102, 1e-6);
  EXPECT_NEAR(student_t(0.05, 4), 2.7764451051977996, 1e-6);
}

}  // namespace
}  // namespace numagauge
