#include "results/analysis/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace numagauge {
namespace {

constexpr double kTail = 0.025;  // on either side of a 95% interval

// P(U <= u) for each u, when n and m samples come from one distribution.
std::vector<double> count_orderings(std::size_t n, std::size_t m) {
  constexpr std::size_t kExactUpTo = 900;
  std::vector<double> ways(n * m + 1);
  if (n * m > kExactUpTo) {
    const auto pairs = static_cast<double>(n * m);
    const double deviation = std::sqrt(pairs * static_cast<double>(n + m + 1) / 12);
    for (std::size_t u = 0; u < ways.size(); ++u) {
      ways[u] =
          std::erfc((pairs / 2 - static_cast<double>(u) - 0.5) / deviation / std::sqrt(2.0)) / 2;
    }
    return ways;
  }
  // The counts are the coefficients of a Gaussian binomial, built up one factor at a time.
  std::vector<long double> exact(ways.size());
  exact[0] = 1;
  for (std::size_t k = 1; k <= n; ++k) {
    for (std::size_t u = exact.size(); u-- > m + k;) exact[u] -= exact[u - m - k];
    for (std::size_t u = k; u < exact.size(); ++u) exact[u] += exact[u - k];
  }
  std::partial_sum(exact.begin(), exact.end(), exact.begin());
  for (std::size_t u = 0; u < ways.size(); ++u)
    ways[u] = static_cast<double>(exact[u] / exact.back());
  return ways;
}

const std::vector<double>& u_distribution(std::size_t n, std::size_t m) {
  thread_local std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> known;
  auto& found = known[{n, m}];
  if (found.empty()) found = count_orderings(n, m);
  return found;
}

}  // namespace

double quantile(std::vector<double> samples, double fraction) {
  std::sort(samples.begin(), samples.end());
  const double position = fraction * static_cast<double>(samples.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(samples[below], samples[std::min(below + 1, samples.size() - 1)],
                   position - static_cast<double>(below));
}

Estimate estimate(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  Estimate result{median(samples), std::nullopt};
  // The true median lies below the k-th sample with the chance of at most k - 1 heads in n tosses.
  const auto n = static_cast<double>(samples.size());
  double log_chance = -n * std::log(2.0);
  double tail = std::exp(log_chance);
  for (std::size_t k = 0; tail <= kTail; ++k) {
    result.interval = {samples[k], samples[samples.size() - 1 - k]};
    log_chance += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
    tail += std::exp(log_chance);
  }
  return result;
}

Difference differ(std::span<const double> first, std::span<const double> second,
                  std::size_t comparisons) {
  std::vector<double> ratios;
  std::size_t above = 0;
  std::size_t below = 0;
  for (const double a : first) {
    for (const double b : second) {
      ratios.push_back(a / b);
      // A tie counts for both sides, which errs towards finding nothing.
      above += a >= b ? 1 : 0;
      below += a <= b ? 1 : 0;
    }
  }
  std::sort(ratios.begin(), ratios.end());
  const std::vector<double>& chance = u_distribution(first.size(), second.size());
  const auto family = static_cast<double>(std::max<std::size_t>(comparisons, 1));

  Difference result;
  const double ratio =
      median({first.begin(), first.end()}) / median({second.begin(), second.end()});
  result.ratio.median = ratio;
  for (std::size_t u = 0; chance[u] <= kTail; ++u) {
    result.ratio.interval = {std::min(ratio, ratios[u]),
                             std::max(ratio, ratios[ratios.size() - 1 - u])};
  }
  result.p = std::min(1.0, 2 * chance[std::min(above, below)] * family);
  if (2 * chance[0] * family > kAlpha) return result;
  const bool large = std::max(ratio, 1 / ratio) >= 1 + kLeastGain;
  result.evidence = large && result.p <= kAlpha ? Evidence::real : Evidence::none;
  return result;
}

int repetitions_needed(std::size_t comparisons) {
  int count = 1;
  while (2 * u_distribution(count, count)[0] * static_cast<double>(comparisons) > kAlpha) ++count;
  return count;
}

}  // namespace numagauge
