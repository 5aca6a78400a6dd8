#include "results/records/metric.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace numagauge {

Measure Metric::of(double value) const {
  return {std::string(name), value, std::string(unit), better};
}

Measure MetricFamily::of(int member, double value) const {
  return {fmt::format("{}_{}", name, member), value, std::string(unit), better};
}

MetricName MetricName::stored(std::string text) {
  MetricName name;
  name.text_ = std::move(text);
  return name;
}

bool MetricName::has_member(std::string_view measure_name) const {
  const std::string prefix = text_ + '_';
  return measure_name.starts_with(prefix) && to_integer(measure_name.substr(prefix.size()));
}

}  // namespace numagauge
