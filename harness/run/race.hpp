// Which rivals run next, when every run is costly.
//
// A race has heats and a final. The heats only choose up to three finalists: every rival runs
// twice, and while noise leaves the order in doubt, the better half runs again, then the better
// quarter, and so on. Clear losers never run a third time.
//
// Why this is sound: the verdict compares the finalists by their samples from the final alone.
// Those are independent of whatever luck chose the finalists, so the rank test keeps its rate of
// false winners, and has only three pairs to correct for. Where the final may end early, that first
// look counts as one more family of comparisons.
//
// The race keeps no state. It derives the next round from the samples, so it resumes anywhere.
#pragma once

#include <limits>
#include <map>
#include <vector>

namespace numagauge {

struct Entrant {
  int effort = 0;
  bool is_baseline = false;
  bool needs_numagauge = false;
  bool is_out = false;  // it was skipped, or has failed
  double seconds = 0;   // what one more run may take
  // Its costs by round. They are positive, and less is better.
  std::map<int, double> heats = {};
  std::map<int, double> finals = {};
};

struct RaceRules {
  int repetitions = 9;  // the final's rounds
  bool drops_losers = true;
  bool may_end_early = true;
};

struct RaceRound {
  bool is_heat = false;
  int number = 0;
  std::vector<std::size_t> entrants = {};  // none when the race is over
  bool is_cut_short = false;               // it is over because time ran out before any verdict
};

class Race {
 public:
  Race(std::size_t rivals, RaceRules rules);

  // These count on no run failing.
  int fewest_runs() const;
  int most_runs() const;
  // With one heat and two finalists, as a tight budget forces.
  int runs_for_a_verdict() const;
  // The fewest rounds with which the final can find a difference.
  int rounds_needed() const;

  int looks() const { return looks_; }
  const RaceRules& rules() const { return rules_; }

  RaceRound next_round(const std::vector<Entrant>& entrants,
                       double seconds_left = std::numeric_limits<double>::infinity()) const;

 private:
  using Field = std::vector<std::size_t>;

  int heat_runs() const;
  int first_look(std::size_t finalists) const;
  double seconds_to_first_look(const std::vector<Entrant>& entrants, const Field& field) const;
  bool is_settled(const std::vector<Entrant>& entrants, const Field& finalists) const;
  Field finalists(const std::vector<Entrant>& entrants, double seconds_left) const;
  RaceRound next_heat(const std::vector<Entrant>& entrants, double seconds_left) const;
  RaceRound next_final(const std::vector<Entrant>& entrants, double seconds_left) const;

  std::size_t rivals_;
  RaceRules rules_;
  std::vector<std::size_t> heat_sizes_;  // empty if all rivals go straight to the final
  int looks_ = 1;
};

}  // namespace numagauge
