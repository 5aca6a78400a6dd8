// A measured level with all that could make it untrue, and the one test by which every rule of the
// verdict compares two of them.
#pragma once

#include <optional>
#include <vector>

#include "results/analysis/summary.hpp"

namespace numagauge::diagnosis {

struct Level {
  Estimate estimate;
  Better better = Better::lower;
  // Where the truth is taken to lie: the interval, or else the range of a few samples. An imported
  // figure is taken at its word. One or two samples of our own bound nothing.
  std::optional<Interval> bounds;
  Interval quartiles;
  Warnings warnings;

  double median() const { return estimate.median; }
  // Whether a warning says that something other than the memory slowed it.
  bool is_hindered() const;
};

Level level_of(const MetricSummary& figure, const Warnings& warnings, const Context& context);
// The typical one among levels that should be alike: the median of their medians, and of the ends
// of their intervals. It keeps the warnings that many of them have. There must be at least one.
Level typical(const std::vector<Level>& levels);

// How many times slower `level` is than `reference`, whether they are times or rates.
double slowness(const Level& level, const Level& reference);
// Whether `level` makes the better reference: it is unhindered where `other` is not, or faster.
bool is_better_reference(const Level& level, const Level& other);

enum class Answer { no, yes, cannot_tell };
// Whether `suspect` is at least `factor` times slower than `reference`. The answer is cannot_tell
// if their scatter or their warnings leave room for the opposite. A yes is held to the bounds. A no
// is held only to the quartiles: it is asked of every bank, and among hundreds of samples some
// stray.
Answer is_slower(const Level& suspect, const Level& reference, double factor);

}  // namespace numagauge::diagnosis
