// The field of a contest: the rivals that were treated alike in all but the thing compared.
#pragma once

#include "results/analysis/ranking.hpp"

namespace numagauge {

// The warnings by which `loser` may have lost through no fault of its own. Empty for a fair pair.
Warnings handicaps(const CaseSummary& winner, const CaseSummary& loser);
// Whether the worse of two measured rivals had no such handicap.
bool is_fair_pair(const Ranking& ranking, const CaseSummary& first, const CaseSummary& second);

// The measured rivals that a verdict may rest on, as they were listed.
struct FairField {
  Cases rivals;
  const CaseSummary* leader = nullptr;  // the one whose treatment the others had to match
};
// At least one rival must have been measured.
FairField treated_alike(const Ranking& ranking);

// The first rival with each schedule.
Cases one_per_schedule(const Cases& rivals);
// The rivals with like pages among which the most schedules occur. Between these, a difference is
// the schedule's doing.
Cases with_like_pages(const Cases& rivals);

}  // namespace numagauge
