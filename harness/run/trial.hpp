// One repetition of one case, as the benchmark sees it.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/run/pass_loop.hpp"
#include "placement/work/team.hpp"
#include "results/records/records.hpp"

namespace numagauge {

// Hardware counters around a timed part.
class Meter {
 public:
  Meter() = default;
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;
  virtual ~Meter() = default;

  virtual void start() = 0;
  // `cpus` did the work, in so many passes.
  virtual std::vector<Measure> stop(const std::vector<int>& cpus, double passes) = 0;
};

// What the cases of one batch share from repetition to repetition, such as a probe's buffers.
using FixtureCache = std::map<std::string, std::any>;

class Trial {
 public:
  Trial(std::string name, std::uint64_t seed, FixtureCache& kept, Meter* meter)
      : name_(std::move(name)), seed_(seed), kept_(kept), meter_(meter) {}

  // The same for all rivals in a round.
  std::uint64_t seed() const { return seed_; }
  // How long the timed part should last: counters need half a second to be trusted.
  double window(double usual) const { return meter_ == nullptr ? usual : std::max(usual, 0.5); }

  // Runs the timed part, which returns how many passes it made, and checks where the threads ran.
  void timed(Team& team, const std::function<double()>& work);
  // The same for work that no Team does.
  void timed(const std::vector<int>& cpus, const std::function<double()>& work);
  // The timed part of an application, in Google Benchmark's loop. It reports the metric `time`.
  PassTimes time_passes(Team& team, const PassLoop& loop);
  void report(const Metric& metric, double value) { metrics_.push_back(metric.of(value)); }
  void report(const MetricFamily& family, int member, double value) {
    metrics_.push_back(family.of(member, value));
  }

  // The batch's object of this name, made on first use.
  template <typename T, typename Make>
  std::shared_ptr<T> keep(const std::string& key, const Make& make) {
    if (!kept_.contains(key)) {
      std::shared_ptr<T> made = make();
      kept_[key] = std::move(made);
    }
    return std::any_cast<std::shared_ptr<T>>(kept_.at(key));
  }
  // Gives up what the batch keeps, as far as this repetition does not hold it.
  void forget_kept() { kept_.clear(); }

  const std::vector<Measure>& metrics() const { return metrics_; }
  const std::vector<Measure>& counts() const { return counts_; }
  const std::optional<PassTimes>& pass_times() const { return pass_times_; }
  double busy_cpus() const { return busy_cpus_; }

 private:
  std::string name_;
  std::uint64_t seed_;
  FixtureCache& kept_;
  Meter* meter_;
  std::vector<Measure> metrics_;
  std::vector<Measure> counts_;
  std::optional<PassTimes> pass_times_;
  double busy_cpus_ = 1;
};

}  // namespace numagauge
