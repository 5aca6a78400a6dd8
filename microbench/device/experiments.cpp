#include "microbench/device/experiments.hpp"

#include "base/clock.hpp"

namespace numagauge::microbench {
namespace {

// The batch's work for this activity, with its output spoilt.
std::shared_ptr<DeviceWork> device_work(Trial& trial, const DeviceSetup& setup) {
  auto work = trial.keep<DeviceWork>(kActivityNames(setup.activity), [&] {
    return DeviceWork::make(setup.device, setup.activity, trial.machine(), setup.device_buffer);
  });
  work->spoil();
  return work;
}

// One for each of the setup's threads.
std::vector<Load> core_loads(const Trial& trial, const DeviceSetup& setup, Traffic& traffic) {
  std::vector<Load> loads = aggressor_loads(traffic, setup.aggressors);
  // A CPU device, or a driver's polling thread, may take half of an aggressor's CPU by design.
  const bool crowded = list_devices()[setup.device].is_cpu ||
                       trial.mapping().fidelity(setup.seats) == Fidelity::oversubscribed;
  for (Load& load : loads) load.shares_cpu = crowded;
  loads.resize(setup.seats.size());
  return loads;
}

void verify_device(Trial& trial, DeviceWork& work) {
  if (const auto node = work.verify()) trial.report(metric::kHostPageNode, *node);
}

struct DeviceSpeed {
  double seconds = 0;  // of doing the work once
  Bytes bytes = 0;
};

DeviceSpeed repeat_for(double seconds, DeviceWork& work) {
  const Stopwatch watch;
  Bytes bytes = 0;
  double count = 0;
  while (watch.seconds() < seconds) {
    bytes = work.run();
    ++count;
  }
  return {watch.seconds() / count, bytes};
}

struct VictimSample {
  double latency_ns = 0;
  Flow flow;
};

VictimSample sample_under(const std::vector<Load>& loads, Team& team, Chase& chase, double window) {
  VictimSample sample;
  sample.flow = disturb(team, loads,
                        {.settle = [&] { chase.warm_up(); },
                         .measure = [&] { sample.latency_ns = chase.sample(window).mean_ns; }});
  return sample;
}

}  // namespace

void measure_device_under_cores(Trial& trial, const DeviceSetup& setup) {
  const auto work = device_work(trial, setup);
  Traffic traffic(trial, setup.traffic);
  const std::vector<Load> loads = core_loads(trial, setup, traffic);
  DeviceSpeed alone;
  DeviceSpeed disturbed;
  Flow flow;
  const Foreground timing{
      .measure = [&] { disturbed = repeat_for(trial.window(setup.window), *work); }};
  trial.measure({
      .threads = setup.seats,
      .warm_up = [&](Team&) { alone = repeat_for(setup.window, *work); },
      .body = [&](Team& team) { flow = disturb(team, loads, timing); },
      .verify =
          [&](Team& team) {
            verify_device(trial, *work);
            traffic.finish(team);
          },
  });
  trial.report(metric::kTime, disturbed.seconds);
  trial.report(metric::kSlowdown, disturbed.seconds / alone.seconds);
  trial.report(metric::kDeviceBandwidth,
               static_cast<double>(disturbed.bytes) / disturbed.seconds / 1e9);
  if (setup.seats.size() > 1)
    trial.report(metric::kAggressorBandwidth, flow.gigabytes_per_second());
}

void measure_core_under_device(Trial& trial, const DeviceSetup& setup, bool each_source_too) {
  const auto work = device_work(trial, setup);
  Chase chase(trial, setup.chain, stride_of(setup.victim));
  Traffic traffic(trial, setup.traffic);
  const std::size_t device_thread = setup.seats.size() - 1;
  const Load device_load{.step = [&] { return work->run(); }, .shares_cpu = true};
  const std::vector<Load> nothing(setup.seats.size());
  const std::vector<Load> cores_only = core_loads(trial, setup, traffic);
  std::vector<Load> device_only = nothing;
  device_only[device_thread] = device_load;
  std::vector<Load> both = cores_only;
  both[device_thread] = device_load;

  double idle_ns = 0;
  double if_additive_ns = 0;
  VictimSample disturbed;
  trial.measure({
      .threads = setup.seats,
      .warm_up =
          [&](Team& team) {
            idle_ns = sample_under(nothing, team, chase, setup.window / 2).latency_ns;
            if (!each_source_too) return;
            const double cores_ns = sample_under(cores_only, team, chase, setup.window).latency_ns;
            const double device_ns =
                sample_under(device_only, team, chase, setup.window).latency_ns;
            if_additive_ns = cores_ns + device_ns - idle_ns;
          },
      .body =
          [&](Team& team) {
            disturbed = sample_under(both, team, chase, trial.window(setup.window));
          },
      .verify =
          [&](Team& team) {
            chase.verify();
            verify_device(trial, *work);
            traffic.finish(team);
          },
  });
  trial.report(metric::kLatency, disturbed.latency_ns);
  trial.report(metric::kSlowdown, disturbed.latency_ns / idle_ns);
  trial.report(metric::kIdleLatency, idle_ns);
  trial.report(metric::kDeviceBandwidth, disturbed.flow.gigabytes_per_second(device_thread));
  if (!each_source_too) return;
  trial.report(metric::kAggressorBandwidth, disturbed.flow.gigabytes_per_second(0, device_thread));
  trial.report(metric::kLatencyIfAdditive, if_additive_ns);
  trial.report(metric::kAdditivity, disturbed.latency_ns / if_additive_ns);
}

}  // namespace numagauge::microbench
