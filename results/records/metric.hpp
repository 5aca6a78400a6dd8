// A metric describes itself. Benchmarks report a figure through a constant of this type, and
// verdicts read it through the same constant, so a rename fails to compile.
#pragma once

#include <concepts>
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

// Refers to a metric or a family. It is made from a constant, and a string does not convert to it.
class MetricName {
 public:
  MetricName() = default;
  MetricName(const Metric& metric) : text_(metric.name) {}
  MetricName(const MetricFamily& family) : text_(family.name) {}
  // For a name that was read from a file.
  static MetricName stored(std::string text);

  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  // Whether a measure's name is this one with a member's number, as "items_cluster_3" is.
  bool has_member(std::string_view measure_name) const;

  bool operator==(const MetricName&) const = default;
  // Compares with a measure's name. As a template, it takes no literal.
  bool operator==(const std::same_as<std::string> auto& measure_name) const {
    return text_ == measure_name;
  }

 private:
  std::string text_;
};

}  // namespace numagauge
