#include "results/compare/drift.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "results/analysis/student.hpp"

namespace numagauge {
namespace {

constexpr double kOutsideInterval = 0.05;

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

// How values scatter about the mean of their own group, pooled over groups.
class Scatter {
 public:
  void add_group(const std::vector<double>& values) {
    if (values.empty()) return;
    const double mean = mean_of(values);
    for (const double value : values) squares_ += (value - mean) * (value - mean);
    degrees_ += static_cast<int>(values.size()) - 1;
  }

  int degrees() const { return degrees_; }
  double variance() const { return degrees_ == 0 ? 0 : squares_ / degrees_; }

 private:
  double squares_ = 0;
  int degrees_ = 0;
};

// Drift scales a figure, so all levels are logarithms.
std::vector<double> run_levels(const FigureInRuns& runs) {
  std::vector<double> levels;
  for (const MetricSummary* run : runs) levels.push_back(std::log(run->estimate.median));
  return levels;
}

std::vector<double> stint_levels(const MetricSummary& run) {
  std::map<int, std::vector<double>> by_stint;
  for (std::size_t index = 0; index < run.samples.size(); ++index) {
    if (run.samples[index] > 0) by_stint[run.occasions[index].stint].push_back(run.samples[index]);
  }
  std::vector<double> levels;
  for (const auto& [stint, samples] : by_stint) levels.push_back(std::log(median(samples)));
  return levels;
}

// Student's test of a ratio whose logarithm has this variance.
Difference student_test(double ratio, double variance, int degrees) {
  const double error = std::sqrt(variance);
  const double reach = std::exp(student_t(kOutsideInterval, degrees) * error);
  Difference difference{.ratio = {ratio, Interval{ratio / reach, ratio * reach}}};
  // Without any scatter, the quotient is infinite and p is 0.
  difference.p = ratio == 1 ? 1 : student_p(std::log(ratio) / error, degrees);
  const bool real = difference.p <= kAlpha && differs_by(ratio, kLeastGain);
  difference.evidence = real ? Evidence::real : Evidence::none;
  return difference;
}

// A run's level is no surer than the mean of its stints. Three runs may agree by luck, and this
// keeps them from passing for a steady machine.
double least_variance_of_runs(const FigureInRuns& runs) {
  Scatter scatter;
  std::size_t most_stints = 1;
  for (const MetricSummary* run : runs) {
    const std::vector<double> levels = stint_levels(*run);
    scatter.add_group(levels);
    most_stints = std::max(most_stints, levels.size());
  }
  return scatter.variance() / static_cast<double>(most_stints);
}

Shift shift_between_runs(const FigureInRuns& before, const FigureInRuns& after) {
  Scatter scatter;
  scatter.add_group(run_levels(before));
  scatter.add_group(run_levels(after));
  FigureInRuns all = before;
  all.insert(all.end(), after.begin(), after.end());
  const double of_one_run = std::max(scatter.variance(), least_variance_of_runs(all));
  const double variance = of_one_run / static_cast<double>(before.size()) +
                          of_one_run / static_cast<double>(after.size());
  const double ratio = level_of(after) / level_of(before);
  return {student_test(ratio, variance, scatter.degrees()), Basis::runs};
}

// A difference must stand out both from the repetitions' scatter and from the stints'.
Shift shift_between_single_runs(const MetricSummary& before, const MetricSummary& after) {
  Difference difference = differ(after.samples, before.samples, 1);
  Scatter scatter;
  scatter.add_group(stint_levels(before));
  scatter.add_group(stint_levels(after));
  if (scatter.degrees() == 0) return {difference, Basis::repetitions};

  // Runs lie further apart than stints do, so each run is taken to stray as far as one stint.
  const double variance = 2 * scatter.variance();
  const Difference by_stints = student_test(difference.ratio.median, variance, scatter.degrees());
  difference.p = std::max(difference.p, by_stints.p);
  if (auto& interval = difference.ratio.interval) {
    interval->low = std::min(interval->low, by_stints.ratio.interval->low);
    interval->high = std::max(interval->high, by_stints.ratio.interval->high);
  }
  if (difference.evidence == Evidence::real) difference.evidence = by_stints.evidence;
  return {difference, Basis::stints};
}

}  // namespace

double level_of(const FigureInRuns& runs) {
  if (runs.size() == 1) return runs.front()->estimate.median;
  return std::exp(mean_of(run_levels(runs)));
}

Shift shift_between(const FigureInRuns& before, const FigureInRuns& after) {
  if (before.size() == 1 && after.size() == 1)
    return shift_between_single_runs(*before.front(), *after.front());
  return shift_between_runs(before, after);
}

}  // namespace numagauge
