// Several chains at once: how many misses one core keeps in flight.
//
// Why this is sound: the loads of one chain depend on each other, and those of different chains do
// not. So with N chains the core may overlap N misses, and no prefetcher adds to them. The chains
// are consecutive stretches of the latency probe's cycle, so they meet no cached line either.
#include <algorithm>

#include "microbench/support/chase.hpp"
#include "microbench/support/probe.hpp"

namespace numagauge::microbench::chains {
namespace {

constexpr double kBudgetSeconds = 4;
// More than any core has buffers for its misses.
constexpr int kMostChains = 256;

const Axis<int> kChains = integer_axis(
    axis_name::kChains, "the chains that the core follows at once (1 to 64)", 1, kMostChains);

void measure(Trial& trial, const Seating& core, const BufferSpec& buffer, int chains,
             double window) {
  Chase chase(trial, buffer);
  double step_ns = 0;
  trial.measure({
      .threads = core,
      .warm_up = [&](Team&) { chase.warm_up(); },
      .body = [&](Team&) { step_ns = chase.sample_together_ns(chains, trial.window(window)); },
      .verify = [&](Team&) { chase.verify(); },
  });
  // A step loads a line of each chain, and bytes a nanosecond are gigabytes a second.
  const auto step_bytes = static_cast<double>(chains * trial.machine().line_size);
  trial.report(metric::kBandwidth, step_bytes / step_ns);
  trial.report(metric::kLatency, step_ns);
  trial.report(kBytesMoved, chase.bytes_moved());
}

// One chain is always among them, since the others are set against it.
std::vector<int> chain_counts(Request& request) {
  std::vector<int> counts = request.values(kChains, {1, 2, 4, 8, 12, 16, 24, 32, 48, 64});
  if (std::ranges::count(counts, 1) == 0) counts.insert(counts.begin(), 1);
  return counts;
}

void plan_cases(Request& request, Plan& plan) {
  Probe probe(request, plan);
  const Sweep paths = probe.own_paths(
      Sweep().over(kProbePages, probe.pages()).over(kSize, probe.sizes_for_one_core()));
  const std::vector<int> counts = chain_counts(request);
  const double window = probe.window(paths.size() * counts.size(), kBudgetSeconds);

  plan.section({.also = {metric::kMissesInFlight, metric::kLatency},
                .x = kChains.name,
                .series = kProbePages.name,
                .reading = Reading::saturation});
  for (const Point& path : paths) {
    const Seating core = probe.one_core(path[kCluster]);
    const BufferSpec buffer = probe.buffer_at(path);
    const double seconds = window + warming_seconds(buffer.size, probe.machine, core);
    for (const int count : counts) {
      Case& added = probe.add(path.with(kChains, count), core, buffer.demand(), seconds);
      added.batch = path.name();
      added.ratios.push_back(
          {metric::kMissesInFlight, metric::kBandwidth, path.with(kChains, 1).name()});
      added.run = [=](Trial& trial) { measure(trial, core, buffer, count, window); };
      // Whatever keeps one count from running keeps them all, and need be said only once.
      if (!added.skip.empty()) break;
    }
  }
  probe.finish();
}

const Registration kRegistration(
    {.name = probe_name::kChains,
     .summary = "several chains of loads at once: the misses that one core keeps in flight",
     .metric = metric::kBandwidth,
     .order = 78,
     .flags = {&kChains, &kCluster, &kBank, &kSize, &kProbePages},
     .plan = plan_cases});

}  // namespace
}  // namespace numagauge::microbench::chains
