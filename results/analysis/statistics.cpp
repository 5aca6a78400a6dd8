#include "results/analysis/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace numagauge {
namespace {

constexpr double kTail = 0.025;  // on either side of a 95% interval
// Up to 30 samples a side, the orderings are counted. Beyond that, the normal curve is as good.
constexpr std::size_t kMostPairsCounted = 900;

// Mann and Whitney's U is the number of pairs in which the first side's sample is the larger. These
// functions give P(U <= u) for each u, when n and m samples come from one distribution.
std::vector<double> approximate_u_distribution(std::size_t n, std::size_t m) {
  const auto pairs = static_cast<double>(n * m);
  const double mean = pairs / 2;
  const double deviation = std::sqrt(pairs * static_cast<double>(n + m + 1) / 12);
  std::vector<double> chances;
  for (std::size_t u = 0; u <= n * m; ++u) {
    // The half corrects for U being a whole number.
    const double deviations_below = (mean - static_cast<double>(u) - 0.5) / deviation;
    chances.push_back(std::erfc(deviations_below / std::numbers::sqrt2) / 2);
  }
  return chances;
}

// The number of orderings with U = u is the coefficient of x^u in the Gaussian binomial, which is
// the product over k from 1 to n of (1 - x^(m + k)) / (1 - x^k).
std::vector<double> exact_u_distribution(std::size_t n, std::size_t m) {
  const std::size_t pairs = n * m;
  std::vector<long double> orderings(pairs + 1);
  orderings[0] = 1;
  for (std::size_t k = 1; k <= n; ++k) {
    for (std::size_t u = pairs; u >= m + k; --u) orderings[u] -= orderings[u - m - k];
    for (std::size_t u = k; u <= pairs; ++u) orderings[u] += orderings[u - k];
  }
  std::partial_sum(orderings.begin(), orderings.end(), orderings.begin());
  std::vector<double> chances;
  for (const long double up_to_u : orderings)
    chances.push_back(static_cast<double>(up_to_u / orderings.back()));
  return chances;
}

const std::vector<double>& u_distribution(std::size_t n, std::size_t m) {
  thread_local std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> known;
  std::vector<double>& chances = known[{n, m}];
  if (!chances.empty()) return chances;
  chances =
      n * m <= kMostPairsCounted ? exact_u_distribution(n, m) : approximate_u_distribution(n, m);
  return chances;
}

// The two-sided p-value of this U, after Bonferroni's correction. It may exceed 1.
double corrected_p(std::size_t n, std::size_t m, std::size_t u, std::size_t comparisons) {
  const auto family = static_cast<double>(std::max<std::size_t>(comparisons, 1));
  return 2 * u_distribution(n, m)[u] * family;
}

// Even if all of one side's samples lie above all of the other's, chance may explain it.
bool can_show_anything(std::size_t n, std::size_t m, std::size_t comparisons) {
  return corrected_p(n, m, 0, comparisons) <= kAlpha;
}

// The smaller of the two sides' U. A tie counts for both, which errs towards finding nothing.
std::size_t smaller_u(std::span<const double> first, std::span<const double> second) {
  std::size_t above = 0;
  std::size_t below = 0;
  for (const double of_first : first) {
    for (const double of_second : second) {
      if (of_first >= of_second) ++above;
      if (of_first <= of_second) ++below;
    }
  }
  return std::min(above, below);
}

// Hodges and Lehmann's interval lies between two of the pairs' ratios. It is stretched to hold the
// ratio of the medians, which is the figure that users see.
Estimate ratio_of_medians(std::span<const double> first, std::span<const double> second) {
  std::vector<double> ratios;
  for (const double of_first : first) {
    for (const double of_second : second) ratios.push_back(of_first / of_second);
  }
  std::ranges::sort(ratios);
  Estimate ratio{median({first.begin(), first.end()}) / median({second.begin(), second.end()})};
  const std::vector<double>& chances = u_distribution(first.size(), second.size());
  for (std::size_t u = 0; chances[u] <= kTail; ++u) {
    ratio.interval = {std::min(ratio.median, ratios[u]),
                      std::max(ratio.median, ratios[ratios.size() - 1 - u])};
  }
  return ratio;
}

}  // namespace

double quantile(std::vector<double> samples, double fraction) {
  std::ranges::sort(samples);
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, samples.size() - 1);
  return std::lerp(samples[below], samples[above], position - static_cast<double>(below));
}

Estimate estimate(std::vector<double> samples) {
  std::ranges::sort(samples);
  Estimate result{median(samples), std::nullopt};
  // The true median lies below samples[k] with the chance of at most k heads in n tosses of a coin.
  // The interval narrows for as long as that chance stays within the tail.
  const auto n = static_cast<double>(samples.size());
  double log_chance_of_k_heads = -n * std::numbers::ln2;
  double tail = std::exp(log_chance_of_k_heads);
  for (std::size_t k = 0; tail <= kTail; ++k) {
    result.interval = {samples[k], samples[samples.size() - 1 - k]};
    log_chance_of_k_heads += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
    tail += std::exp(log_chance_of_k_heads);
  }
  return result;
}

bool differs_by(double ratio, double fraction) {
  return std::max(ratio, 1 / ratio) >= 1 + fraction;
}

Difference differ(std::span<const double> first, std::span<const double> second,
                  std::size_t comparisons) {
  const std::size_t n = first.size();
  const std::size_t m = second.size();
  Difference difference;
  difference.ratio = ratio_of_medians(first, second);
  difference.p = std::min(1.0, corrected_p(n, m, smaller_u(first, second), comparisons));
  if (!can_show_anything(n, m, comparisons)) {
    difference.evidence = Evidence::too_few;
  } else if (difference.p <= kAlpha && differs_by(difference.ratio.median, kLeastGain)) {
    difference.evidence = Evidence::real;
  } else {
    difference.evidence = Evidence::none;
  }
  return difference;
}

int repetitions_needed(std::size_t comparisons) {
  std::size_t count = 1;
  while (!can_show_anything(count, count, comparisons)) ++count;
  return static_cast<int>(count);
}

}  // namespace numagauge
