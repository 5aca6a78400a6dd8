// One repetition of one case, as the benchmark sees it. Every timed part goes through here, so
// every figure has the same evidence: where its threads ran and whether they had their CPUs, and
// where its pages were and how large.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/run/pass_loop.hpp"
#include "harness/run/probe_buffer.hpp"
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

// What a probe hands to Trial::measure. The three steps are called on the Team's first thread,
// which is pinned, and may start the others with Team::run. All but the body are optional.
struct ProbeSteps {
  Seating threads;
  Runtime runtime = Runtime::pthreads;
  // Whatever must come before the timed part: warming the caches, or a reference measurement.
  std::function<void(Team&)> warm_up = nullptr;
  std::function<void(Team&)> body;
  // Throws Invalid if the body's work was wrong.
  std::function<void(Team&)> verify = nullptr;
};

class Trial {
 public:
  // The mapping, the fixtures and the meter must outlive the trial. Without a meter, no hardware
  // counters are read.
  Trial(std::string name, std::uint64_t seed, const Mapping& mapping, FixtureCache& fixtures,
        Meter* meter = nullptr);

  // The same for all rivals in a round.
  std::uint64_t seed() const { return seed_; }
  const Mapping& mapping() const { return mapping_; }
  const Machine& machine() const { return mapping_.machine(); }
  // How long the timed part should last, in seconds: hardware counters need longer than usual.
  double window(double usual) const;

  // A probe's life cycle. It takes its buffers from the first two calls, which throw Skipped if the
  // memory is not free. The trial owns them.
  ProbeBuffer& allocate(const BufferSpec& spec);
  // The batch's buffer for this use, which `fill` gives its content when it is new.
  ProbeBuffer& reuse(const std::string& use, const BufferSpec& spec,
                     const std::function<void(ProbeBuffer&)>& fill);
  // Starts and pins the threads, takes a census of all those buffers, warms up, runs the body,
  // takes the census again and verifies. It reports where the first thread and the first buffer
  // were, and throws Invalid if any thread or page was astray.
  void measure(const ProbeSteps& steps);
  // For a body that repeats its work, so that hardware counts can be given for one time.
  void set_passes(double passes) { passes_ = passes; }

  // An application's timed part, in Google Benchmark's loop. It reports the metric `time`.
  PassTimes time_passes(Team& team, const PassLoop& loop);
  // The timed part of work that no Team does, such as another program. `work` returns its passes.
  void timed(const std::vector<int>& cpus, const std::function<double()>& work);

  void report(const Metric& metric, double value) { metrics_.push_back(metric.of(value)); }
  void report(const MetricFamily& family, int member, double value) {
    metrics_.push_back(family.of(member, value));
  }

  void warn(Warning warning) { warnings_.insert(warning); }
  // For memory that asked for huge pages: reports the share that got them, and warns if it is low.
  void check_huge_pages(double huge_fraction);
  // Threads that share CPUs take them from each other, which is then no disturbance.
  void expect_shared_cpus() { shares_cpus_ = true; }

  // The batch's object of this name. `make` returns a shared_ptr to it on first use.
  template <typename T, typename Make>
  std::shared_ptr<T> keep(const std::string& key, const Make& make) {
    if (!fixtures_.contains(key)) {
      std::shared_ptr<T> made = make();
      fixtures_[key] = std::move(made);
    }
    return std::any_cast<std::shared_ptr<T>>(fixtures_.at(key));
  }

  // What the harness reads when the case has run.
  const std::vector<Measure>& metrics() const { return metrics_; }
  const std::vector<Measure>& counts() const { return counts_; }
  const Warnings& warnings() const { return warnings_; }
  const std::optional<PassTimes>& pass_times() const { return pass_times_; }
  double busy_cpus() const { return busy_cpus_; }

 private:
  void timed(Team& team, const std::function<double()>& work);
  void watched(Team& team, const std::function<void()>& work);
  void report_buffers();

  std::string name_;
  std::uint64_t seed_;
  const Mapping& mapping_;
  FixtureCache& fixtures_;
  Meter* meter_;
  std::vector<std::shared_ptr<ProbeBuffer>> buffers_;
  std::vector<Measure> metrics_;
  std::vector<Measure> counts_;
  std::optional<PassTimes> pass_times_;
  Warnings warnings_;
  bool shares_cpus_ = false;
  double passes_ = 1;
  double busy_cpus_ = 1;
};

}  // namespace numagauge
