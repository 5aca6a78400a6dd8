// Hardware counters for a run. Whatever goes wrong with them, the run goes on without.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/clock.hpp"
#include "harness/counters/calibration.hpp"
#include "harness/counters/instruments.hpp"
#include "harness/run/rounds.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

// The mapping must outlive it.
class Counters : public CounterSource, Meter {
 public:
  // Sets the groups up and calibrates them. `say` hears, once, what is missing and how to get it.
  // Throws InputError if likwid has no group of a name in the comma list `extra_groups`.
  Counters(const Mapping& mapping, const std::string& extra_groups,
           std::function<void(const std::string&)> say);

  const CounterRecord& record() const { return record_; }
  int rounds() const override { return static_cast<int>(groups_.size()); }
  Meter* meter(int round) override;

 private:
  void start() override;
  std::vector<Measure> stop(const std::vector<int>& cpus, double passes) override;

  void calibrate();
  // Takes locality from the kernel instead of likwid, if the kernel's counts are right.
  bool switch_to_perf();
  void record_groups(const std::vector<Group>& groups, const Calibration& calibration);
  void report_new_gaps();
  void report_gap(const CounterGap& gap);

  const Mapping& mapping_;
  std::function<void(const std::string&)> say_;
  Instruments instruments_;
  std::size_t reported_gaps_ = 0;
  std::vector<Group> groups_;
  std::size_t current_ = 0;  // the group that start() and stop() use
  Stopwatch counting_;
  CounterRecord record_;
};

}  // namespace numagauge
