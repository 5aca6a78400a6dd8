#include "harness/run/trial.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/cgroup.hpp"
#include "base/clock.hpp"
#include "harness/run/lost_time.hpp"
#include "harness/run/markers.hpp"
#include "placement/pages/huge_pages.hpp"

namespace numagauge {
namespace {

// Starting and stopping the counters takes milliseconds, which a shorter window would show.
constexpr double kLeastCountedSeconds = 0.5;
constexpr double kPassLoopSeconds = 0.1;

// A sample can be shorter than a quota's period, and so escape it. A program would not.
bool exceeds_quota(const std::vector<int>& cpus) {
  static const std::optional<double> quota = cpu_quota();
  return quota && *quota < static_cast<double>(std::set(cpus.begin(), cpus.end()).size());
}

}  // namespace

Trial::Trial(std::string name, std::uint64_t seed, const Mapping& mapping, FixtureCache& fixtures,
             Meter* meter)
    : name_(std::move(name)), seed_(seed), mapping_(mapping), fixtures_(fixtures), meter_(meter) {}

double Trial::window(double usual) const {
  return meter_ == nullptr ? usual : std::max(usual, kLeastCountedSeconds);
}

ProbeBuffer& Trial::allocate(const BufferSpec& spec) {
  // The rivals' buffers are kept only to save time, so they make way.
  if (spec.refusal(machine())) fixtures_.clear();
  buffers_.push_back(std::make_shared<ProbeBuffer>(machine(), spec));
  return *buffers_.back();
}

ProbeBuffer& Trial::reuse(const std::string& use, const BufferSpec& spec,
                          const std::function<void(ProbeBuffer&)>& fill) {
  const std::string key =
      fmt::format("{} {} {} {}", use, spec.nodes, spec.size, kProbePageKindNames(spec.pages));
  if (fixtures_.contains(key)) {
    buffers_.push_back(std::any_cast<std::shared_ptr<ProbeBuffer>>(fixtures_.at(key)));
  } else {
    fill(allocate(spec));
    fixtures_[key] = buffers_.back();
  }
  return *buffers_.back();
}

void Trial::measure(const ProbeSteps& steps) {
  Team team(mapping_, steps.threads, steps.runtime);
  for (const auto& buffer : buffers_) buffer->check();
  // A warm-up may hold the reference that the body is divided by.
  if (steps.warm_up) watched(team, [&] { steps.warm_up(team); });
  timed(team, [&] {
    steps.body(team);
    return passes_;
  });
  report_buffers();
  report(metric::kCpuNode, current_node());
  if (steps.verify) steps.verify(team);
}

void Trial::report_buffers() {
  std::vector<int> nodes;
  std::vector<double> huge_fractions;
  for (const auto& buffer : buffers_) {
    nodes.push_back(buffer->check());
    if (buffer->spec().pages != PageKind::base) huge_fractions.push_back(buffer->huge_fraction());
  }
  if (!nodes.empty()) report(metric::kPageNode, nodes.front());
  if (!huge_fractions.empty())
    check_huge_pages(*std::min_element(huge_fractions.begin(), huge_fractions.end()));
}

void Trial::check_huge_pages(double huge_fraction) {
  report(metric::kHugeFraction, huge_fraction);
  if (huge_fraction < kLeastHugeFraction) warn(Warning::small_pages);
}

void Trial::watched(Team& team, const std::function<void()>& work) {
  const LostTimeWatch watch(team);
  work();
  const bool lost_cpu = watch.any_lost();
  if (lost_cpu && !shares_cpus_) warn(Warning::disturbed);
  // The Team has looked at its threads' CPUs in each job, those of the watch included.
  team.check_seats();
}

PassTimes Trial::time_passes(Team& team, const PassLoop& loop) {
  PassTimes times;
  timed(team, [&] {
    times = run_pass_loop(name_, loop, window(kPassLoopSeconds));
    return static_cast<double>(times.all_passes);
  });
  report(metric::kTime, times.real_seconds);
  pass_times_ = times;
  return times;
}

void Trial::timed(Team& team, const std::function<double()>& work) {
  start_marker_region(team, name_);
  timed(cpus_of(team.seats()), [&] {
    double passes = 0;
    watched(team, [&] { passes = work(); });
    return passes;
  });
  stop_marker_region(team, name_);
}

void Trial::timed(const std::vector<int>& cpus, const std::function<double()>& work) {
  if (exceeds_quota(cpus)) warn(Warning::throttled);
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
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
  busy_cpus_ = cpu_seconds / watch.seconds();
  if (meter_ != nullptr) counts_ = meter_->stop(cpus, passes);
}

}  // namespace numagauge
