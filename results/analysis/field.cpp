#include "results/analysis/field.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "results/analysis/grouping.hpp"

namespace numagauge {
namespace {

// These can only cost a rival time, so a win in spite of them still counts.
constexpr std::array kSlowingWarnings{Warning::disturbed, Warning::throttled};
// A page policy that gave its threads this share of local data is as good as any other that did.
// Lowering it lets more of the pages' effect pass for the schedule's.
constexpr double kLocalEnough = 0.9;

// The other warnings describe the machine or the placement itself, and not how a rival was treated.
std::size_t count_mistreatments(const CaseSummary* rival) {
  std::size_t count = rival->warnings.count(Warning::small_pages);
  for (const Warning warning : kSlowingWarnings) count += rival->warnings.count(warning);
  return count;
}

Cases with_pages_among(const std::set<std::string>& policies, const Cases& rivals) {
  Cases chosen;
  for (const CaseSummary* rival : rivals) {
    if (policies.contains(rival->facts.pages)) chosen.push_back(rival);
  }
  return chosen;
}

}  // namespace

Warnings handicaps(const CaseSummary& winner, const CaseSummary& loser) {
  Warnings found;
  for (const Warning warning : kSlowingWarnings) {
    if (loser.warnings.contains(warning) && !winner.warnings.contains(warning))
      found.insert(warning);
  }
  // Small pages cost TLB misses but are placed more finely, so they may favour either side.
  if (winner.warnings.contains(Warning::small_pages) !=
      loser.warnings.contains(Warning::small_pages))
    found.insert(Warning::small_pages);
  return found;
}

bool is_fair_pair(const Ranking& ranking, const CaseSummary& first, const CaseSummary& second) {
  const bool first_is_better = ranking.gain(first, second).ratio.median > 1;
  return first_is_better ? handicaps(first, second).empty() : handicaps(second, first).empty();
}

FairField treated_alike(const Ranking& ranking) {
  const CaseSummary& leader = *std::ranges::min(ranking.tied_for_best(), {}, count_mistreatments);
  FairField field{.leader = &leader};
  for (const CaseSummary* rival : ranking.cases()) {
    if (!is_among(rival, ranking.measured())) continue;
    if (!handicaps(leader, *rival).empty()) continue;
    const bool leader_was_handicapped = !handicaps(*rival, leader).empty();
    if (leader_was_handicapped && !ranking.beats(leader, *rival)) continue;
    field.rivals.push_back(rival);
  }
  return field;
}

Cases one_per_schedule(const Cases& rivals) {
  Cases chosen;
  std::set<std::string> schedules;
  for (const CaseSummary* rival : rivals) {
    if (!schedules.contains(rival->facts.schedule)) chosen.push_back(rival);
    schedules.insert(rival->facts.schedule);
  }
  return chosen;
}

Cases with_like_pages(const Cases& rivals) {
  std::set<std::string> local_policies;
  for (const CaseSummary* rival : rivals) {
    if (rival->median(metric::kLocalFraction).value_or(0) >= kLocalEnough)
      local_policies.insert(rival->facts.pages);
  }
  Cases best = with_pages_among(local_policies, rivals);
  for (const CaseSummary* rival : rivals) {
    const Cases alike = with_pages_among({rival->facts.pages}, rivals);
    if (one_per_schedule(alike).size() > one_per_schedule(best).size()) best = alike;
  }
  return best;
}

}  // namespace numagauge
