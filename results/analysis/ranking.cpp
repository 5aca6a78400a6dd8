#include "results/analysis/ranking.hpp"

#include <algorithm>

namespace numagauge {

std::int64_t effort(const CaseSummary& one) { return one.facts.effort; }

Ranking::Ranking(Cases cases, std::string axis, std::string metric)
    : cases_(std::move(cases)), axis_(std::move(axis)), metric_(std::move(metric)) {
  for (const CaseSummary* one : cases_) {
    if (one->median(metric_).value_or(0) <= 0) continue;
    measured_.push_back(one);
    if (baseline_ == nullptr || (name(*one) == "one-bank" && name(*baseline_) != "as-is"))
      baseline_ = one;
  }
  std::stable_sort(
      measured_.begin(), measured_.end(), [&](const CaseSummary* a, const CaseSummary* b) {
        return a->find(metric_)->lower_is_better() ? a->median(metric_) < b->median(metric_)
                                                   : a->median(metric_) > b->median(metric_);
      });
  comparisons_ = measured_.empty() ? 0 : measured_.size() * (measured_.size() - 1) / 2;
}

Ranking Ranking::among(Cases members) const {
  Ranking fewer(std::move(members), axis_, metric_);
  fewer.comparisons_ = comparisons_;
  return fewer;
}

Difference Ranking::gain(const CaseSummary& one, const CaseSummary& over) const {
  const MetricSummary& own = *one.find(metric_);
  const MetricSummary& other = *over.find(metric_);
  return own.lower_is_better() ? differ(other.samples, own.samples, comparisons_)
                               : differ(own.samples, other.samples, comparisons_);
}

bool Ranking::beats(const CaseSummary& one, const CaseSummary& other) const {
  const Difference difference = gain(one, other);
  return difference.evidence == Evidence::real && difference.ratio.median > 1;
}

bool Ranking::too_few() const {
  return std::any_of(measured_.begin(), measured_.end(), [&](const CaseSummary* one) {
    return one != measured_.front() && gain(*measured_.front(), *one).evidence == Evidence::too_few;
  });
}

Cases Ranking::tied_for_best() const {
  Cases tied;
  for (const CaseSummary* one : measured_) {
    if (std::none_of(measured_.begin(), measured_.end(),
                     [&](const CaseSummary* other) { return beats(*other, *one); }))
      tied.push_back(one);
  }
  std::stable_sort(tied.begin(), tied.end(), [](const CaseSummary* a, const CaseSummary* b) {
    return effort(*a) < effort(*b);
  });
  return tied;
}

std::vector<Contest> contests(const BenchmarkSummary& benchmark, const Section& section) {
  const std::string rival = benchmark.rival_axis();
  const Cases cases = benchmark.in_section(section);
  if (rival.empty() || cases.empty() || (*cases.front())[rival].empty()) return {};
  std::vector<std::string> others = varying_axes(cases);
  std::erase(others, rival);
  if (section.is_one_contest(rival)) others.clear();
  std::vector<Contest> found;
  for (const Cases& group : group_by(cases, others)) {
    const std::string axes = describe_axes(*group.front(), others);
    found.push_back({benchmark.info.name + (axes.empty() ? "" : fmt::format(" ({})", axes)),
                     Ranking(group, rival, benchmark.info.metric)});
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
