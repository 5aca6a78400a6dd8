#include "results/analysis/ranking.hpp"

#include <algorithm>

#include "results/analysis/format.hpp"
#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

const CaseSummary* choose_baseline(const Cases& measured) {
  for (const CaseSummary* rival : measured) {
    if (rival->facts.is_baseline) return rival;
  }
  return measured.empty() ? nullptr : measured.front();
}

}  // namespace

Ranking::Ranking(Cases cases, std::string axis, MetricName metric, int looks)
    : cases_(std::move(cases)), axis_(std::move(axis)), metric_(std::move(metric)) {
  const auto is_finalist = [&](const CaseSummary* rival) {
    return rival->has_positive(metric_) && !rival->only_in_heats;
  };
  const bool has_final = std::ranges::count_if(cases_, is_finalist) >= 2;
  for (const CaseSummary* rival : cases_) {
    if (!rival->has_positive(metric_)) continue;
    Cases& group = has_final && rival->only_in_heats ? dropped_ : measured_;
    group.push_back(rival);
  }
  baseline_ = choose_baseline(measured_);
  const auto is_better = [&](const CaseSummary* first, const CaseSummary* second) {
    const double of_first = figure(*first).estimate.median;
    const double of_second = figure(*second).estimate.median;
    return figure(*first).higher_is_better() ? of_first > of_second : of_first < of_second;
  };
  std::stable_sort(measured_.begin(), measured_.end(), is_better);
  std::stable_sort(dropped_.begin(), dropped_.end(), is_better);
  comparisons_ = count_comparisons(measured_.size(), looks);
}

Ranking Ranking::among(Cases members) const {
  Ranking fewer(std::move(members), axis_, metric_);
  fewer.comparisons_ = comparisons_;
  return fewer;
}

Difference Ranking::gain(const CaseSummary& rival, const CaseSummary& over) const {
  const MetricSummary& own = figure(rival);
  const MetricSummary& other = figure(over);
  if (own.higher_is_better()) return differ(own.samples, other.samples, comparisons_);
  return differ(other.samples, own.samples, comparisons_);
}

bool Ranking::beats(const CaseSummary& rival, const CaseSummary& other) const {
  const Difference difference = gain(rival, other);
  return difference.evidence == Evidence::real && difference.ratio.median > 1;
}

bool Ranking::too_few() const {
  for (std::size_t rank = 1; rank < measured_.size(); ++rank) {
    if (gain(*measured_.front(), *measured_[rank]).evidence == Evidence::too_few) return true;
  }
  return false;
}

Cases Ranking::tied_for_best() const {
  Cases tied;
  for (const CaseSummary* rival : measured_) {
    const bool beaten = std::ranges::any_of(
        measured_, [&](const CaseSummary* other) { return beats(*other, *rival); });
    if (!beaten) tied.push_back(rival);
  }
  std::stable_sort(tied.begin(), tied.end(),
                   [](const CaseSummary* first, const CaseSummary* second) {
                     return first->facts.effort < second->facts.effort;
                   });
  return tied;
}

std::vector<Contest> contests(const BenchmarkSummary& benchmark, const Section& section) {
  const std::optional<std::string> rival_axis = benchmark.rival_axis();
  if (!rival_axis) return {};
  Cases rivals = benchmark.in_section(section);
  std::erase_if(rivals, [&](const CaseSummary* result) { return !result->find_axis(*rival_axis); });

  std::vector<std::string> other_axes;
  if (!benchmark.is_one_contest(section)) other_axes = varying_axes(rivals);
  std::erase(other_axes, *rival_axis);
  std::vector<Contest> found;
  for (const Cases& group : group_by(rivals, other_axes)) {
    found.push_back({with_remark(benchmark.info.name, describe_axes(*group.front(), other_axes)),
                     Ranking(group, *rival_axis, benchmark.info.metric, benchmark.info.looks)});
  }
  return found;
}

std::vector<Contest> contests(const BenchmarkSummary& benchmark) {
  std::vector<Contest> all;
  for (const Section& section : benchmark.info.sections) {
    for (Contest& contest : contests(benchmark, section)) all.push_back(std::move(contest));
  }
  return all;
}

}  // namespace numagauge
