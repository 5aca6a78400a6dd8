#include "results/records/metric.hpp"

#include <fmt/format.h>

namespace numagauge {

Measure Metric::of(double value) const {
  return {std::string(name), value, std::string(unit), better};
}

Measure MetricFamily::of(int member, double value) const {
  return {fmt::format("{}_{}", name, member), value, std::string(unit), better};
}

}  // namespace numagauge
