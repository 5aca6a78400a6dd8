// Rank statistics: timings are skewed and have outliers, so nothing here assumes a distribution.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace numagauge {

struct Interval {
  double low = 0;
  double high = 0;
};

struct Estimate {
  double median = 0;
  std::optional<Interval> interval;  // 95%; absent where the samples are too few for one

  Interval interval_or_point() const { return interval.value_or(Interval{median, median}); }
};

// Half of the usual 5%, so that false winners stay under 5% in any fair number of trials and not
// only in the limit.
inline constexpr double kAlpha = 0.025;
// A smaller difference is not worth changing a program for, however sure it is.
inline constexpr double kLeastGain = 0.03;

// These three need at least one sample.
double quantile(std::vector<double> samples, double fraction);
inline double median(std::vector<double> samples) { return quantile(std::move(samples), 0.5); }
// The interval lies between two of the samples, and needs at least six.
Estimate estimate(std::vector<double> samples);

// Whether the larger of two figures in this ratio is at least this fraction above the smaller.
bool differs_by(double ratio, double fraction);

enum class Evidence { too_few, none, real };

struct Difference {
  Estimate ratio;  // of the medians, first over second, with Hodges and Lehmann's interval
  double p = 1;    // Mann and Whitney's, two-sided, times the number of comparisons
  Evidence evidence = Evidence::too_few;
};

// The samples must be positive. `comparisons` is the size of the family, for Bonferroni's
// correction.
Difference differ(std::span<const double> first, std::span<const double> second,
                  std::size_t comparisons);
// The family that so many rivals make, when every pair is compared at each look.
inline std::size_t count_comparisons(std::size_t rivals, int looks) {
  return rivals < 2 ? 0 : rivals * (rivals - 1) / 2 * static_cast<std::size_t>(looks);
}
// The fewest repetitions with which `differ` can find anything.
int repetitions_needed(std::size_t comparisons);

}  // namespace numagauge
