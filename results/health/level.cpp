#include "results/health/level.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace numagauge::diagnosis {
namespace {

// The range of three samples holds the true median three times in four; that of two is a coin toss.
constexpr std::size_t kFewestBoundingSamples = 3;
// Fewer warned levels than this share hardly move a median.
constexpr double kLeastWarnedLevels = 0.25;

// These slow a case down, which only matters if the case that it is compared with was spared.
bool has_handicap(const Level& level, const Level& other) {
  return std::ranges::any_of(
      Warnings{Warning::small_pages, Warning::mixed_cores}, [&](Warning warning) {
        return level.warnings.contains(warning) && !other.warnings.contains(warning);
      });
}

std::optional<Interval> typical_interval(const std::vector<std::optional<Interval>>& intervals) {
  std::vector<double> lows;
  std::vector<double> highs;
  for (const std::optional<Interval>& interval : intervals) {
    if (!interval) return std::nullopt;
    lows.push_back(interval->low);
    highs.push_back(interval->high);
  }
  return Interval{median(lows), median(highs)};
}

}  // namespace

bool Level::is_hindered() const {
  return warnings.contains(Warning::disturbed) || warnings.contains(Warning::throttled);
}

Level level_of(const MetricSummary& figure, const Warnings& warnings, const Context& context) {
  const Interval quartiles{quantile(figure.samples, 0.25), quantile(figure.samples, 0.75)};
  Level level{figure.estimate, figure.better, figure.estimate.interval, quartiles, warnings};
  const bool has_range =
      figure.samples.size() >= kFewestBoundingSamples || !context.imported.empty();
  if (!level.bounds && has_range) {
    const auto [least, most] = std::ranges::minmax(figure.samples);
    level.bounds = {least, most};
  }
  return level;
}

Level typical(const std::vector<Level>& levels) {
  std::vector<double> medians;
  std::vector<std::optional<Interval>> intervals;
  std::vector<std::optional<Interval>> bounds;
  std::vector<std::optional<Interval>> quartiles;
  std::map<Warning, int> warned;
  for (const Level& level : levels) {
    medians.push_back(level.median());
    intervals.push_back(level.estimate.interval);
    bounds.push_back(level.bounds);
    quartiles.emplace_back(level.quartiles);
    for (const Warning warning : level.warnings) ++warned[warning];
  }
  Level middle{.estimate = {median(medians), typical_interval(intervals)},
               .better = levels.front().better,
               .bounds = typical_interval(bounds),
               .quartiles = *typical_interval(quartiles)};
  for (const auto& [warning, count] : warned) {
    if (count >= kLeastWarnedLevels * static_cast<double>(levels.size()))
      middle.warnings.insert(warning);
  }
  return middle;
}

double slowness(const Level& level, const Level& reference) {
  const double ratio = level.median() / reference.median();
  return level.better == Better::higher ? 1 / ratio : ratio;
}

bool is_better_reference(const Level& level, const Level& other) {
  if (level.is_hindered() != other.is_hindered()) return other.is_hindered();
  return slowness(level, other) < 1;
}

Answer is_slower(const Level& suspect, const Level& reference, double factor) {
  if (!suspect.bounds || !reference.bounds) return Answer::cannot_tell;
  for (const Level* level : {&suspect, &reference}) {
    if (level->warnings.contains(Warning::partly_cached)) return Answer::cannot_tell;
  }
  const bool is_rate = suspect.better == Better::higher;
  const Level& above = is_rate ? reference : suspect;
  const Level& below = is_rate ? suspect : reference;
  // The scatter may miss the factor by half of it on either side, or a figure close to the factor
  // could never be judged.
  const double leeway = std::sqrt(factor);
  if (slowness(suspect, reference) >= factor) {
    const bool has_excuse = suspect.is_hindered() || has_handicap(suspect, reference);
    const bool is_sure = above.bounds->low / below.bounds->high >= factor / leeway;
    return is_sure && !has_excuse ? Answer::yes : Answer::cannot_tell;
  }
  const bool is_flattered = reference.is_hindered() || has_handicap(reference, suspect);
  const bool is_sure = above.quartiles.high / below.quartiles.low < factor * leeway;
  return is_sure && !is_flattered ? Answer::no : Answer::cannot_tell;
}

}  // namespace numagauge::diagnosis
