// A metric describes itself. Benchmarks report a figure through a constant of this type, and
// verdicts read it through the same constant, so a rename fails to compile.
#pragma once

#include <string>
#include <string_view>

namespace numagauge {

// The direction in which a figure improves. Ids and counts of events have none.
enum class Better { lower, higher, neither };

// One figure of one repetition, as a run folder stores it.
struct Measure {
  std::string name;
  double value = 0;
  std::string unit;
  Better better = Better::neither;
};

struct Metric {
  std::string_view name;
  std::string_view unit;
  Better better;
  std::string_view meaning;

  Measure of(double value) const;
  operator std::string() const { return std::string(name); }
};

// A metric that has a figure for each cluster, node or socket, stored as NAME_0, NAME_1 and so on.
struct MetricFamily {
  std::string_view name;
  std::string_view unit;
  Better better;
  std::string_view meaning;

  Measure of(int member, double value) const;
  operator std::string() const { return std::string(name); }
};

}  // namespace numagauge
