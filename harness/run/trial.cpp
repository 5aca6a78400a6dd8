#include "harness/run/trial.hpp"

#include <ctime>

#include "base/clock.hpp"
#include "harness/run/markers.hpp"

namespace numagauge {

void Trial::timed(const std::vector<int>& cpus, const std::function<double()>& work) {
  if (meter_ != nullptr) meter_->start();
  const Stopwatch watch;
  const std::clock_t cpu_before = std::clock();
  double passes = 0;
  try {
    passes = work();
  } catch (const Error&) {
    // Counters that ran on would spoil the next case's.
    if (meter_ != nullptr) meter_->stop(cpus, 1);
    throw;
  }
  busy_cpus_ = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC / watch.seconds();
  if (meter_ != nullptr) counts_ = meter_->stop(cpus, passes);
}

void Trial::timed(Team& team, const std::function<double()>& work) {
  start_marker_region(team, name_);
  timed(cpus_of(team.seats()), work);
  stop_marker_region(team, name_);
  team.check_seats();
}

PassTimes Trial::time_passes(Team& team, const PassLoop& loop) {
  constexpr double kUsualSeconds = 0.1;
  PassTimes times;
  timed(team, [&] {
    times = run_pass_loop(name_, loop, window(kUsualSeconds));
    return static_cast<double>(times.all_passes);
  });
  report(metric::kTime, times.real_seconds);
  pass_times_ = times;
  return times;
}

}  // namespace numagauge
