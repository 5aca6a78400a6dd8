#include "results/analysis/derived.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace numagauge {
namespace {

using Samples = std::vector<std::pair<Measure, Occasion>>;

Better opposite(Better better) {
  if (better == Better::lower) return Better::higher;
  if (better == Better::higher) return Better::lower;
  return Better::neither;
}

// Rivals run side by side in each round, so a ratio within a round cancels slow drift.
Samples ratio_samples(const CaseSummary& result, const Ratio& ratio, const CaseSummary& reference) {
  const MetricSummary* own = result.find(ratio.metric);
  const MetricSummary* other = reference.find(ratio.metric);
  if (own == nullptr || other == nullptr) return {};
  const Better better = ratio.inverse ? opposite(own->better) : own->better;
  Samples samples;
  for (std::size_t index = 0; index < own->samples.size(); ++index) {
    const Occasion occasion = own->occasions[index];
    const auto theirs = other->in_round(occasion.round);
    if (!theirs) continue;
    const double ours = own->samples[index];
    const double quotient = ratio.inverse ? *theirs / ours : ours / *theirs;
    samples.emplace_back(Measure{ratio.name.text(), ratio.factor * quotient, "ratio", better},
                         occasion);
  }
  return samples;
}

// All that a start costs beyond steady passes: the set-up, and the slowness of the early passes.
std::optional<double> start_cost(const CaseSummary& result, int round) {
  const auto seconds = [&](const Metric& part) -> std::optional<double> {
    const MetricSummary* figure = result.find(part);
    if (figure == nullptr) return std::nullopt;
    return figure->in_round(round);
  };
  const auto setup = seconds(metric::kSetup);
  const auto first_pass = seconds(metric::kFirstPass);
  const auto steady_pass = seconds(metric::kTime);
  if (!setup || !first_pass || !steady_pass) return std::nullopt;
  return *setup + *first_pass - *steady_pass + seconds(metric::kSettlingCost).value_or(0);
}

// A case that is not really faster than the serial start never breaks even.
Samples break_even_samples(const CaseSummary& result, const CaseSummary& serial) {
  const MetricSummary* own = result.find(metric::kTime);
  const MetricSummary* other = serial.find(metric::kTime);
  if (own == nullptr || other == nullptr) return {};
  const double gain_per_pass = median(other->samples) - median(own->samples);
  const auto comparisons = static_cast<std::size_t>(std::max(1, result.facts.rivals - 1));
  const Difference difference = differ(own->samples, other->samples, comparisons);
  if (gain_per_pass <= 0 || difference.evidence != Evidence::real) return {};

  Samples samples;
  for (const Occasion& occasion : own->occasions) {
    const auto cost = start_cost(result, occasion.round);
    const auto serial_cost = start_cost(serial, occasion.round);
    if (!cost || !serial_cost) continue;
    const double extra_cost = std::max(0.0, *cost - *serial_cost);
    samples.emplace_back(metric::kBreakEven.of(std::ceil(extra_cost / gain_per_pass)), occasion);
  }
  return samples;
}

void add_samples(CaseSummary& result, const Samples& samples) {
  for (const auto& [measure, occasion] : samples) result.add_sample(measure, occasion);
}

}  // namespace

void add_derived_metrics(std::vector<CaseSummary>& cases) {
  std::unordered_map<std::string_view, const CaseSummary*> by_name;
  for (const CaseSummary& result : cases) by_name[result.name] = &result;
  for (CaseSummary& result : cases) {
    for (const Ratio& ratio : result.ratios) {
      if (by_name.contains(ratio.reference))
        add_samples(result, ratio_samples(result, ratio, *by_name.at(ratio.reference)));
    }
    if (by_name.contains(result.facts.serial_case))
      add_samples(result, break_even_samples(result, *by_name.at(result.facts.serial_case)));
  }
}

}  // namespace numagauge
