#include "harness/run/retakes.hpp"

#include <atomic>
#include <csignal>

#include "base/cgroup.hpp"

namespace numagauge {
namespace {

constexpr Metric kRetakes{"retakes", "count", Better::neither,
                          "disturbed samples that this one replaced"};

constexpr int kMostRetakes = 2;
// After so many repetitions whose retakes were all disturbed too, the cause is there to stay.
// Retakes would only triple the run's time, so they rest until a repetition is clean.
constexpr int kMostVainInARow = 2;

// SIGSTOP cannot be caught, but the SIGCONT that ends it can.
std::atomic<unsigned> times_continued{0};

bool deserves_retake(const Repetition& repetition) {
  // A quota takes the CPU away too, and would do so again.
  return repetition.warnings.contains(Warning::disturbed) &&
         !repetition.warnings.contains(Warning::throttled) && !repetition.counted;
}

}  // namespace

double runs_behind(const Repetition& repetition) {
  for (const Measure& measure : repetition.metrics) {
    if (measure.name == kRetakes.name) return 1 + measure.value;
  }
  return 1;
}

Retakes::Retakes(bool watches_other_work) : watches_other_work_(watches_other_work) {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { ++times_continued; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGCONT, &action, nullptr);
}

bool Retakes::has_company() { return watches_other_work_ && other_work_.is_busy(); }

Repetition Retakes::take_once(const Attempt& attempt, FixtureCache& fixtures) {
  const unsigned continued_before = times_continued;
  const std::optional<std::uint64_t> throttled_before = throttled_periods();
  Repetition repetition = run_repetition(attempt, fixtures);
  if (repetition.status != Status::ok) return repetition;
  if (throttled_periods() != throttled_before) repetition.warnings.insert(Warning::throttled);
  const bool was_stopped = times_continued != continued_before;
  const bool had_company = has_company();
  if (was_stopped || had_company) repetition.warnings.insert(Warning::disturbed);
  return repetition;
}

Repetition Retakes::take(const Attempt& attempt, FixtureCache& fixtures) {
  Repetition repetition = take_once(attempt, fixtures);
  const int allowed = vain_in_a_row_ < kMostVainInARow ? kMostRetakes : 0;
  int retakes = 0;
  while (retakes < allowed && deserves_retake(repetition)) {
    if (has_company()) other_work_.wait_for_verdict();
    repetition = take_once(attempt, fixtures);
    ++retakes;
  }
  if (repetition.status == Status::ok && !repetition.counted)
    repetition.metrics.push_back(kRetakes.of(retakes));
  vain_in_a_row_ = deserves_retake(repetition) ? vain_in_a_row_ + 1 : 0;
  return repetition;
}

}  // namespace numagauge
