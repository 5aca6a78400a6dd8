// Hardware counters for a run. Whatever goes wrong with them, the run goes on without.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/counters/groups.hpp"
#include "harness/run/rounds.hpp"
#include "harness/run/trial.hpp"

namespace numagauge {

// Owns the likwid helper. The mapping must outlive it.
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

  void set_up(const std::string& extra_groups);
  // Counts streams whose traffic is known, and records which metrics cannot be trusted.
  void calibrate();
  KnownStream count_stream(const Seating& core, int node);
  void report_missing(const std::string& what);
  // If `work` throws Error, the counters are given up and the run goes on. InputError passes.
  void guarded(const std::function<void()>& work);

  const Mapping& mapping_;
  std::function<void(const std::string&)> say_;
  std::optional<Likwid> likwid_;  // empty once the counters are given up
  std::vector<Group> groups_;
  std::size_t current_ = 0;  // the group that start() and stop() use
  Stopwatch counting_;
  CounterRecord record_;
};

}  // namespace numagauge
