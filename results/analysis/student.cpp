#include "results/analysis/student.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace numagauge {
namespace {

constexpr double kRightAngle = std::numbers::pi / 2;
// Each halves the range in which the angle lies, so these exhaust a double's precision.
constexpr int kBisections = 60;

// With t = sqrt(degrees) * tan(angle), the density is proportional to cos(angle)^(degrees - 1).
// Integrating by parts gives its integral as a finite series, with a term for every two degrees.
double chance_beyond(double angle, int degrees) {
  const double cosine = std::cos(angle);
  const bool odd = degrees % 2 == 1;
  double series = 0;
  double term = odd ? cosine : 1;
  for (int power = degrees % 2; power <= degrees - 2; power += 2) {
    series += term;
    term *= cosine * cosine * (power + 1) / (power + 2);
  }
  const double within =
      odd ? (angle + std::sin(angle) * series) / kRightAngle : std::sin(angle) * series;
  return std::max(0.0, 1 - within);
}

}  // namespace

double student_p(double t, int degrees) {
  return chance_beyond(std::atan(std::abs(t) / std::sqrt(degrees)), degrees);
}

double student_t(double p, int degrees) {
  double low = 0;
  double high = kRightAngle;
  for (int step = 0; step < kBisections; ++step) {
    const double middle = (low + high) / 2;
    if (chance_beyond(middle, degrees) > p) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return std::sqrt(degrees) * std::tan(low);
}

}  // namespace numagauge
